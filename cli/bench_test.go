package cli

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"

	"qdesk/backend/aws/awstest"
)

// requestWindow ends midway between two polls, so that both runs count the same number of them.
const requestWindow = 12500 * time.Millisecond

// firstConsole attaches to a new host, and counts that host's requests from then on.
func firstConsole(b *testing.B) (h *host, console *pty, requests <-chan int) {
	h = newHost(b)
	for i := range 100 {
		h.aws.CreateQueue(fmt.Sprintf("queue-%03d", i), nil)
	}
	counted := make(chan int, 1)
	console = h.attach()
	time.AfterFunc(requestWindow, func() { counted <- h.aws.Requests(awstest.AnyOp) })
	return h, console, counted
}

func (h *host) attach() *pty {
	console := h.onPTY("outsider", "")
	console.waitFor("Overview")
	console.answer("2", "queue-0")
	return console
}

// keyPress is the median time from sending a key to receiving the moved cursor.
func (p *pty) keyPress() time.Duration {
	times := make([]time.Duration, 60)
	for i := range times {
		time.Sleep(time.Duration(i%17) * time.Millisecond) // so that keys fall all over a frame
		start := time.Now()
		p.answer([]string{"j", "k"}[i%2], "▌")
		times[i] = time.Since(start)
	}
	slices.Sort(times)
	return times[len(times)/2]
}

func liveMemory() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc + stats.StackInuse)
}

// The memory includes the client's end of each connection, which is in this process too.
func BenchmarkFiftyConsolesOverOne(b *testing.B) {
	const consoles = 50
	_, alone, requestsOfOne := firstConsole(b)
	pressAlone := alone.keyPress()

	h, first, requestsOfAll := firstConsole(b)
	before := liveMemory()
	var idle *pty
	for range consoles - 1 {
		idle = h.attach()
	}
	b.ReportMetric((liveMemory()-before)/(consoles-1)/1024, "KiB/console")
	pressAmongAll := first.keyPress()
	if len(requestsOfAll) > 0 {
		b.Fatal("the count of requests ended before all consoles were at work")
	}

	idleSince, idleFrom := time.Now(), len(idle.received())
	one, all := <-requestsOfOne, <-requestsOfAll
	sent := idle.received()[idleFrom:]
	// Figures off screen are older, so the age is a range, which moves the row count beside it as it grows.
	if !onlyAnAge.MatchString(strings.NewReplacer("to", "", "/", "").Replace(ansi.Strip(sent))) {
		b.Errorf("an idle screen sent %q", sent)
	}
	b.ReportMetric(float64(len(sent))/time.Since(idleSince).Seconds(), "idle-B/s")
	b.ReportMetric(float64(all)/float64(one), "requests-ratio")
	b.ReportMetric(float64(pressAmongAll)/float64(pressAlone), "key-press-ratio")
	b.ReportMetric(pressAlone.Seconds()*1000, "key-press-ms")
}
