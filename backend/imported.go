package backend

// ImportedContext is a context of a system's own tool, in qdesk's keys.
type ImportedContext struct {
	Name string
	Keys []ImportedKey
	// LeftOut names the tool's keys that could not be carried over. Incomplete says that one of them is more than a label.
	LeftOut    []string
	Incomplete bool
	// Err says why nothing could be, and quotes no value.
	Err error
}

// ImportedKey has a Value, or else a literal Secret that belongs in a file, which the key then names.
type ImportedKey struct {
	Name, Value string
	Secret      Secret
}
