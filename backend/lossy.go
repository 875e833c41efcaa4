package backend

// Lossy is a connection that cannot carry all of a message.
type Lossy interface {
	// Loses names what is lost of a message that is read or written here.
	Loses() string
}

// TextOnly is the Settings or Conn of a system whose bodies are text, and never empty.
type TextOnly interface {
	// WhyTextOnly is a clause for the operator who wants to send anything else.
	WhyTextOnly() string
}
