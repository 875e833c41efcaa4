package probe

// Commands are all that a test can vouch for.
func Commands() (commands []string) {
	for _, ability := range abilities {
		commands = append(commands, ability.commands...)
	}
	return commands
}
