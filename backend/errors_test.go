package backend

import (
	"context"
	"errors"
	"io"
	"testing"
)

func TestErrorfKeepsEveryCause(t *testing.T) {
	err := Errorf(Unknown, "%w: %w", context.Canceled, io.EOF)
	if !errors.Is(err, context.Canceled) || !errors.Is(err, io.EOF) {
		t.Errorf("%q has lost a cause", err)
	}
}
