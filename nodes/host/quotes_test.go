package host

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

func TestAParsersErrorKeepsTheFieldsNameButNotItsNumber(t *testing.T) {
	err := withoutContent(invalid(`field "card": 4111111111111111 does not fit in I32`), []byte(`<Field name="card">4111111111111111</Field>`))
	if want := `field "card": the number does not fit in I32`; err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}
