package sshd

import (
	"fmt"
	"net"
	"net/netip"
	"slices"
	"time"
)

// crowdingReportEvery keeps a flood of connections from becoming a flood of entries.
const crowdingReportEvery = time.Minute

// crowding counts the connections that were dropped for lack of room since the last report.
type crowding struct {
	reported time.Time
	dropped  int
}

// networkOf takes an IPv6 /64 for one address, since one machine may use all of it.
func networkOf(address net.Addr) netip.Prefix {
	tcp, _ := address.(*net.TCPAddr)
	ip := tcp.AddrPort().Addr().Unmap()
	network, _ := ip.Prefix(min(ip.BitLen(), 64)) // the length fits the address
	return network
}

// makeRoom reports whether a new connection may stay. At a limit it takes the place of one that has not
// logged in: refusing the newcomer would let idle sockets shut out an operator. The caller holds mu.
func (s *Server) makeRoom(newcomer *connection) bool {
	waiting := map[netip.Prefix][]*connection{}
	var largest []*connection
	for c := range s.connections {
		if c.login.Load() == nil {
			waiting[c.network] = append(waiting[c.network], c)
			if len(waiting[c.network]) > len(largest) {
				largest = waiting[c.network]
			}
		}
	}
	switch neighbours := waiting[newcomer.network]; {
	case len(neighbours) >= int(s.limits.PendingPerAddress):
		s.dropOneOf(neighbours, fmt.Sprintf("%d connections from this address have not logged in", len(neighbours)))
	case len(s.connections) < int(s.limits.Connections):
	case len(largest) > 0:
		s.dropOneOf(largest, fmt.Sprintf("the server has its limit of %d connections", s.limits.Connections))
	default:
		s.reportCrowding(newcomer,
			fmt.Sprintf("the server has its limit of %d connections, all logged in", s.limits.Connections))
		return false
	}
	return true
}

// dropOneOf drops the oldest, sparing those that have begun to log in: a person may be typing a passphrase.
// Once they are half of all they are not spared, or newcomers would only push out each other.
func (s *Server) dropOneOf(waiting []*connection, why string) {
	silent := slices.DeleteFunc(slices.Clone(waiting), func(c *connection) bool { return c.spoke.Load() })
	if len(silent) > len(waiting)/2 {
		waiting = silent
	}
	oldest := slices.MinFunc(waiting, func(a, b *connection) int { return a.since.Compare(b.since) })
	oldest.cut()
	delete(s.connections, oldest)
	s.reportCrowding(oldest, why)
}

func (s *Server) reportCrowding(dropped *connection, why string) {
	s.crowding.dropped++
	if time.Since(s.crowding.reported) < crowdingReportEvery {
		return
	}
	refusal := fmt.Errorf("%s; connections dropped since the last such entry: %d", why, s.crowding.dropped)
	s.crowding = crowding{reported: time.Now()}
	s.running.Go(func() {
		s.options.Log.Warn("too many SSH connections", "origin", dropped.origin(), "reason", refusal)
		s.options.OnLogin("", dropped.origin(), refusal)
	})
}
