package backend

// Mortal is a [Conn] whose client library may give up reconnecting. The core then opens another.
type Mortal interface {
	// Closed reports, without I/O, that the connection will never work again.
	Closed() bool
}
