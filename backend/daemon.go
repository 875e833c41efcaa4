package backend

// DaemonClient is a connection to a Rendezvous daemon.
type DaemonClient interface {
	// Transport returns the daemon, network and service in use, under those names. It does no I/O.
	Transport() Fields
}
