package rest

import "time"

// WatchEvery shortens the time between two looks of Events.
func (c *Client) WatchEvery(interval time.Duration) { c.watchInterval = interval }

// LeaseTailsFor shortens the time for which a tail's subscription outlives it.
func (c *Client) LeaseTailsFor(lease time.Duration) { c.tailLease = lease }
