package rest

import "time"

// WatchEvery shortens the time between two looks of Events.
func (c *Client) WatchEvery(interval time.Duration) { c.watchInterval = interval }
