package node

import (
	"testing"

	"qdesk/backend"
)

func TestAParsersErrorLosesWhatItQuotesOfTheBody(t *testing.T) {
	err := withoutContent(invalid(`column "price": %q is not a number`, `s3"cret`), []byte(`7,s3"cret`))
	if want := `column "price": "…" is not a number`; err.Error() != want || backend.KindOf(err) != backend.Invalid {
		t.Errorf("got %s: %v, want %s", backend.KindOf(err), err, want)
	}
}
