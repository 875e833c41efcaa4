package awstest

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/aws/smithy-go/encoding/cbor"
)

// Ages stands before a server that lacks CloudWatch's present protocol, as moto does. It answers for the
// age of each queue's oldest message with what it was told, and passes on every other request.
type Ages struct {
	URL string

	mu     sync.Mutex
	ages   map[string]time.Duration
	denied bool
	asked  [][]string
}

// StartAges starts one before an endpoint.
func StartAges(tb testing.TB, endpoint string) *Ages {
	target, err := url.Parse(endpoint)
	if err != nil {
		tb.Fatal(err)
	}
	a, routes := &Ages{ages: map[string]time.Duration{}}, http.NewServeMux()
	routes.Handle("/", httputil.NewSingleHostReverseProxy(target))
	routes.HandleFunc("/service/{name}/operation/GetMetricData", a.answer)
	server := httptest.NewServer(routes)
	tb.Cleanup(server.Close)
	a.URL = server.URL
	return a
}

// Set gives a queue's age. That of another account is named ACCOUNT/QUEUE.
func (a *Ages) Set(queue string, age time.Duration) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.ages[queue] = age
}

// Deny takes the permission away.
func (a *Ages) Deny() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.denied = true
}

// Asked returns the queues of each request so far.
func (a *Ages) Asked() [][]string {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.asked
}

func (a *Ages) answer(w http.ResponseWriter, r *http.Request) {
	a.mu.Lock()
	defer a.mu.Unlock()
	w.Header().Set("Smithy-Protocol", "rpc-v2-cbor")
	w.Header().Set("Content-Type", "application/cbor")
	body, _ := io.ReadAll(r.Body) // what cannot be read asks nothing
	request, _ := cbor.Decode(body)
	var asked []string
	var results cbor.List
	for _, query := range member[cbor.List](request, "MetricDataQueries") {
		metric := member[cbor.Map](member[cbor.Map](query, "MetricStat"), "Metric")
		for _, dimension := range member[cbor.List](metric, "Dimensions") {
			queue := strings.TrimPrefix(string(member[cbor.String](query, "AccountId")+"/"+
				member[cbor.String](dimension, "Value")), "/")
			result := cbor.Map{"Id": member[cbor.String](query, "Id")}
			if age, known := a.ages[queue]; known &&
				member[cbor.String](metric, "MetricName") == "ApproximateAgeOfOldestMessage" {
				result["Values"] = cbor.List{cbor.Float64(age.Seconds())}
			}
			asked, results = append(asked, queue), append(results, result)
		}
	}
	a.asked = append(a.asked, asked)
	reply := cbor.Map{"MetricDataResults": results}
	if a.denied {
		w.WriteHeader(http.StatusForbidden)
		reply = cbor.Map{"__type": cbor.String("com.amazon.coral.service#AccessDeniedException")}
	}
	_, _ = w.Write(cbor.Encode(reply))
}

func member[T cbor.Value](of cbor.Value, key string) T {
	members, _ := of.(cbor.Map)
	value, _ := members[key].(T)
	return value
}
