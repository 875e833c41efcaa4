// Package certified is certified delivery in the manner of TIBCO Rendezvous
// (RVCM), over a [store.LedgerStore].
//
// A [Sender] numbers its messages by subject and stores them in its ledger.
// Beside the ledger are records. The sender writes the head (who holds the name,
// bans, registered patterns) and one for each subject (its agreements and how
// far it has expired). A [Listener] writes one for each agreement (how far it
// has confirmed), and one more if its agreements are to end with its process.
//
// The records alone say which messages are held, and for whom. Removing the
// others from the store is housekeeping that can be repeated at any time, so a
// crash between two steps leaves nothing that the next open does not finish.
// Sender, listener and [Review] each keep a copy of the records and read only
// what has changed.
package certified
