package mq

import "strconv"

// Name is IBM's name for the code, such as MQRC_Q_FULL, or empty for one we do not know.
func (r Reason) Name() string { return reasons[r].name }

// Hint says what the code means or where to look. It is empty when the name says it all.
func (r Reason) Hint() string { return reasons[r].hint }

// String gives the number and, when known, the name: "2053 MQRC_Q_FULL".
func (r Reason) String() string {
	number := strconv.Itoa(int(r))
	if r.Name() == "" {
		return number
	}
	return number + " " + r.Name()
}
