package cli

import (
	"slices"
	"testing"
)

func TestTheQuestionNamesProduction(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	settings := *h.core.Settings()
	settings.Contexts = slices.Clone(settings.Contexts)
	for i := range settings.Contexts {
		settings.Contexts[i].Production = settings.Contexts[i].Name == "prod"
	}
	h.core.Reload(&settings)

	asked := h.onPTY("admin", "queue delete orders -c prod")
	asked.waitFor("PRODUCTION: prod")
	asked.waitFor("Type orders to confirm: ")
	asked.answer("no\r", "not confirmed")
	asked.expectExit(4)
}
