package certified

import (
	"fmt"
	"strings"
	"time"

	"qdesk/backend"
)

// adviser raises the advisories of one correspondent.
type adviser struct {
	advise func(backend.Entry)
}

func (a *adviser) raise(class backend.Class, name, summary string, fields ...backend.Field) {
	if a.advise != nil {
		a.advise(backend.Entry{
			Time: time.Now(), Class: class, Source: backend.SourceRVCM, Task: "AdvisoryMessage",
			Name: name, Summary: summary, Fields: fields,
		})
	}
}

func text(name, value string) backend.Field {
	return backend.Field{Name: name, Value: backend.Text(value)}
}

func number(name string, value uint64) backend.Field {
	return backend.Field{Name: name, Value: backend.Uint(value)}
}

// fields name a run of messages as Rendezvous does: one by seqno, several by both ends.
func (r Range) fields(more ...backend.Field) backend.Fields {
	fields := backend.Fields{text("subject", r.Subject), number("seqno", r.First)}
	if r.First != r.Last {
		fields = append(fields[:1], number("seqno_begin", r.First), number("seqno_end", r.Last))
	}
	return append(fields, more...)
}

func (a *adviser) deliveryConfirm(listener string, r Range) {
	a.raise(backend.ClassInfo, "DELIVERY.CONFIRM."+r.Subject, fmt.Sprintf("%s confirmed %s", listener, r),
		r.fields(text("listener", listener))...)
}

func (a *adviser) deliveryComplete(r Range) {
	a.raise(backend.ClassInfo, "DELIVERY.COMPLETE."+r.Subject,
		fmt.Sprintf("every listener is done with %s", r), r.fields()...)
}

func (a *adviser) deliveryFailed(r Range, listeners []string, reason string) {
	names := strings.Join(listeners, ", ")
	a.raise(backend.ClassError, "DELIVERY.FAILED."+r.Subject,
		fmt.Sprintf("%s dropped (%s), unconfirmed by %s", r, reason, names),
		r.fields(text("listener", names), text("reason", reason))...)
}

func (a *adviser) deliveryUnavailable(sender string, r Range) {
	a.raise(backend.ClassError, "DELIVERY.UNAVAILABLE."+r.Subject, fmt.Sprintf("%s no longer has %s", sender, r),
		text("subject", r.Subject), text("sender", sender), number("seqno_begin", r.First), number("seqno_end", r.Last))
}

func (a *adviser) deliveryNoResponse(listener string, unconfirmed uint64) {
	a.raise(backend.ClassWarn, "DELIVERY.NO_RESPONSE."+listener,
		fmt.Sprintf("%s has %d unconfirmed", listener, unconfirmed),
		text("listener", listener), number("unconfirmed", unconfirmed))
}

func (a *adviser) discovery(sender, subject string) {
	a.raise(backend.ClassInfo, "REGISTRATION.DISCOVERY."+subject, fmt.Sprintf("found %s sending on %s", sender, subject),
		text("subject", subject), text("sender", sender))
}

func (a *adviser) registrationRequest(agreement Agreement) {
	a.raise(backend.ClassInfo, "REGISTRATION.REQUEST."+agreement.Subject,
		fmt.Sprintf("%s registered for %s", agreement.Listener, agreement.Subject),
		text("subject", agreement.Subject), text("listener", agreement.Listener))
}

func (a *adviser) registrationCertified(sender, subject string, first uint64) {
	a.raise(backend.ClassInfo, "REGISTRATION.CERTIFIED."+subject,
		fmt.Sprintf("%s certifies %s from number %d", sender, subject, first),
		text("subject", subject), text("sender", sender), number("seqno_begin", first))
}

func (a *adviser) notCertified(sender, subject string) {
	a.raise(backend.ClassWarn, "REGISTRATION.NOT_CERTIFIED."+subject,
		fmt.Sprintf("%s does not certify %s for this listener", sender, subject),
		text("subject", subject), text("sender", sender))
}

func (a *adviser) registrationNoResponse(sender, subject string) {
	a.raise(backend.ClassWarn, "REGISTRATION.NO_RESPONSE."+subject,
		fmt.Sprintf("%s does not answer a request to register for %s", sender, subject),
		text("subject", subject), text("sender", sender))
}

func (a *adviser) registrationClosed(agreement Agreement, sent, confirmed uint64) {
	a.raise(backend.ClassInfo, "REGISTRATION.CLOSED."+agreement.Subject,
		fmt.Sprintf("the agreement with %s on %s ended", agreement.Listener, agreement.Subject),
		text("subject", agreement.Subject), text("listener", agreement.Listener), number("seqno_last_sent", sent),
		number("seqno_last_confirmed", confirmed))
}

func (a *adviser) moved(name, holder string) {
	a.raise(backend.ClassInfo, "REGISTRATION.MOVED."+name, fmt.Sprintf("%s is now %s", name, holder), text("name", name),
		text("address", holder))
}

func (a *adviser) collision(name, other string) {
	a.raise(backend.ClassError, "REGISTRATION.COLLISION."+name, fmt.Sprintf("%s also claims the name %s", other, name),
		text("name", name), text("confl_addr", other))
}
