package certified

import (
	"context"
	"time"
)

// Look is one poll of Next, made now: it returns what there is to deliver, and never waits.
func (l *Listener) Look(ctx context.Context) (all []Delivery, err error) {
	l.polled = time.Time{}
	for _, up := range l.upstreams {
		up.asked = time.Time{}
	}
	for {
		batch, more, err := l.collect(ctx)
		all = append(all, batch...)
		if err != nil || !more || len(batch) > 0 && batch[len(batch)-1].Certified {
			return all, err
		}
	}
}

// Kill ends a listener as the death of its process would: it tells nobody.
func (l *Listener) Kill() { l.release() }

func RemoveListener(listener, subject string) Command {
	return Command{Op: OpRemoveListener, Listener: listener, Subject: subject}
}

func DisallowListener(listener string) Command {
	return Command{Op: OpDisallowListener, Listener: listener}
}

func AllowListener(listener string) Command { return Command{Op: OpAllowListener, Listener: listener} }

func ExpireMessages(subject string, seqno uint64) Command {
	return Command{Op: OpExpireMessages, Subject: subject, Seqno: seqno}
}

func RemoveSendState(subject string, force bool) Command {
	return Command{Op: OpRemoveSendState, Subject: subject, Force: force}
}
