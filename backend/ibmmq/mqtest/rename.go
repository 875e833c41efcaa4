package mqtest

// Rename changes the name that DISPLAY QMGR and new subscriptions give. Clients still connect to [Name].
func (m *QueueManager) Rename(name string) {
	defer m.lock()()
	m.attrs["qmname"] = name
}
