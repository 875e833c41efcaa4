package kit

import (
	"qdesk/admin"
	"qdesk/messages/transfer"
)

// CountsResult shows a transfer's counts. Where nothing was sent anywhere, only programs get the key "sent".
func CountsResult(counts transfer.Counts) admin.Result {
	if counts.SentWord == "" {
		return admin.Object(counts)
	}
	return admin.Retold(admin.Object(counts), admin.Object(admin.Done{Summary: counts.String()}))
}
