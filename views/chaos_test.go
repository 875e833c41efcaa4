package views

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"qdesk/admin"
	"qdesk/backend"
	"qdesk/backend/aws/awstest"
	"qdesk/ui"
)

// destroyWatch counts the plans that would destroy something, and those of them that ran. It counts looks too.
type destroyWatch struct{ planned, ran, browsed atomic.Int32 }

func (d *destroyWatch) install(options *admin.Options) {
	for i, action := range options.Actions {
		watched := *action
		watched.Plan = func(ctx context.Context, call *admin.Call) (admin.Plan, error) {
			plan, err := action.Plan(ctx, call)
			run := plan.Run
			if action.Look {
				d.browsed.Add(1)
			}
			if err == nil && plan.Danger() == backend.Destroy {
				d.planned.Add(1)
				plan.Run = func(ctx context.Context) error { d.ran.Add(1); return run(ctx) }
			}
			return plan, err
		}
		options.Actions[i] = &watched
	}
}

// flakyAWS is a context on which one request in four goes wrong.
func flakyAWS(t *testing.T, seed uint64) (*awstest.Server, func(*admin.Options)) {
	server := awstest.Start(t)
	server.SetMaxWait(time.Millisecond)
	server.CreateQueue("dead", nil)
	server.CreateQueue("work", map[string]string{"RedrivePolicy": awstest.RedrivePolicy("dead", 1000)})
	server.Seed("work", 20)
	var mu sync.Mutex
	random := rand.New(rand.NewPCG(seed, 0))
	faults := [16]awstest.Fault{awstest.Fail(500, "InternalError"), awstest.LoseReply(), awstest.ExpiredToken(), awstest.Fail(403, "AccessDenied")}
	server.Inject(func(awstest.Request) awstest.Fault {
		mu.Lock()
		defer mu.Unlock()
		return faults[random.IntN(len(faults))]
	})
	return server, withContext(t, "sqs", server.SettingsYAML("retries: 0"))
}

// The keys are any that an operator might hit, except those that leave a dialog's Cancel or quit.
var chaosKeys = strings.Fields(`enter enter enter enter enter esc esc space space up down pgdown j k g G 1 2 2 2 3 4 5 ? / : ! . o O n N w
	a b c d e f i m p r s t v w x y A B C D I L M R T T U W X X X ctrl+d ctrl+d ctrl+d ctrl+f ctrl+o ctrl+r ctrl+u ctrl+w 漢 '`)

func TestRandomKeysResizesAndFaultsDestroyNothing(t *testing.T) {
	for seed := range uint64(2) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			var destroys destroyWatch
			server, withAWS := flakyAWS(t, seed)
			w := newWorld(t, withAWS, destroys.install)
			w.caller.Remote = true // so that no form can name a file
			w.queue("orders", "one", `{"two":2}`, "\x1b[2J")
			console := w.open(standard)
			random := rand.New(rand.NewPCG(seed, 1))
			// Earlier keys may still be opening things, so the way back is tried until it shows.
			reach := func(command string, arrived func(screen string) bool) {
				console.Resize(standard)
				var tried time.Time
				console.WaitUntil("to take :"+command, func(screen string) bool {
					if !tried.IsZero() && arrived(screen) {
						return true
					}
					if time.Since(tried) > time.Second {
						console.Press("esc", "esc", "esc", "esc", "esc", ":")
						console.Paste(command) // typed, its q could quit
						console.Press("enter")
						tried = time.Now()
					}
					return false
				})
			}
			for round := range 40 {
				// Every few rounds start from a dialog that one wrong key must not get through.
				if round%8 == 0 {
					before, verb := destroys.planned.Load(), []string{"purge orders", "delete orders", "delete-messages orders --limit 1"}[round/8%3]
					reach("queue "+verb+" -c local", func(screen string) bool {
						return destroys.planned.Load() > before && strings.Contains(screen, "Cancel")
					})
				}
				// Others start inside a rewrite or an edit.
				if opening, has := map[int]string{2: "aw.two = 3", 5: "je"}[round%8]; has {
					before := destroys.browsed.Load()
					reach("queue browse orders -c local", func(screen string) bool {
						return destroys.browsed.Load() > before && strings.Contains(screen, "Messages of local/orders (") && !strings.Contains(screen, "╭")
					})
					console.Type(opening)
				}
				// And others among causes, hits or subjects.
				if start, has := map[int][2]string{
					3: {"queue triage orders -c local", "Causes of local/orders ("}, 6: {"find o -c local", "Find o ("},
					7: {"topic traffic -c local --every 100ms", "Traffic of local/> ("},
				}[round%8]; has {
					before := destroys.browsed.Load()
					reach(start[0], func(screen string) bool {
						return destroys.browsed.Load() > before && strings.Contains(screen, start[1]) && !strings.Contains(screen, "╭")
					})
				}
				for range 25 {
					console.Press(chaosKeys[random.IntN(len(chaosKeys))])
				}
				console.Resize(ui.Size{Width: 30 + random.IntN(130), Height: 8 + random.IntN(40)})
			}
			server.Heal()
			reach("log", func(screen string) bool {
				return strings.Contains(screen, " Log (") && !strings.Contains(screen, "╭")
			})
			if planned, ran := destroys.planned.Load(), destroys.ran.Load(); planned < 5 || ran > 0 {
				t.Errorf("%d plans to destroy were shown, and %d ran", planned, ran)
			}
		})
	}
}
