package transport

import "time"

// HeadStart is the longest that a browse holds back its first message while it notes
// which ones the queue has. Of a queue that takes longer, the rest is noted alongside.
const HeadStart = time.Second
