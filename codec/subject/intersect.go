package subject

import "strings"

// Intersect returns the pattern of the subjects that two valid patterns both match, if there are any.
func Intersect(a, b string) (string, bool) {
	headA, restA, aGoesOn := strings.Cut(a, ".")
	headB, restB, bGoesOn := strings.Cut(b, ".")
	switch {
	case headA == ">":
		return b, true
	case headB == ">":
		return a, true
	case aGoesOn != bGoesOn, headA != headB && headA != "*" && headB != "*":
		return "", false
	case headA == "*":
		headA = headB
	}
	if !aGoesOn {
		return headA, true
	}
	if rest, meet := Intersect(restA, restB); meet {
		return headA + "." + rest, true
	}
	return "", false
}
