package mqi

// SkipHeadStart makes Browse treat every queue as one too deep to be counted first.
func (c *Client) SkipHeadStart() { c.headStart = 0 }
