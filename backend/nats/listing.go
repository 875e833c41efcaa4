package nats

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"

	"qdesk/backend"
)

const (
	// lookPatience is how long a look at a cluster waits for elections, and lookTry how long for its first answer.
	lookPatience = 12 * time.Second
	lookTry      = 1500 * time.Millisecond
	// concurrentLooks is high because each look at something on a dead server waits out its time.
	concurrentLooks = 256
)

var (
	errLeaderless = errors.New("it has no leader, so too few of its servers are up")
	errNoServer   = errors.New("no server that holds it is up")
	errSilent     = errors.New("no server that holds it answers")
)

// look is one reading of streams and consumers, some of whose servers may be down.
type look struct {
	conn *Conn
	// until ends the wait for elections.
	until time.Time
}

// beginLook leaves time to hand back what could be read before ctx ends.
func (c *Conn) beginLook(ctx context.Context) look {
	until := time.Now().Add(lookPatience)
	if deadline, limited := ctx.Deadline(); limited && deadline.Add(-2*lookTry).Before(until) {
		until = deadline.Add(-2 * lookTry)
	}
	return look{c, until}
}

// read repeats a request about a subject while an election may mend it, and then says that it is
// unavailable. What was unavailable at the last look gets one try, so that it does not hold up every list.
func (l look) read(ctx context.Context, about string, request func(context.Context) error) error {
	if !l.conn.clustered.Load() {
		return request(ctx)
	}
	if err := l.conn.awaitConnection(ctx); err != nil {
		return err
	}
	_, wasDown := l.conn.unavailable.Load(about)
	for limit := lookTry; ; limit += lookTry / 3 { // it may only be slow
		try, cancel := context.WithTimeout(ctx, limit)
		err := request(try)
		cancel()
		hopeless := errors.Is(err, errNoServer) || apiCode(err) == codeStreamOffline
		// Every server with JetStream hears these requests, so with no responder there is none to wait for.
		if !hopeless && !mayPass(err) && !errors.Is(err, errLeaderless) || errors.Is(err, nats.ErrNoResponders) {
			l.conn.unavailable.Delete(about)
			return err
		}
		if ctx.Err() != nil {
			return err
		}
		if hopeless || wasDown || time.Now().After(l.until) || backend.Pause(ctx, failoverPause) != nil {
			l.conn.unavailable.Store(about, true)
			return unavailable(err)
		}
	}
}

func unavailable(why error) error {
	if apiCode(why) == codeStreamOffline {
		why = errNoServer
	} else if isAny(why, unansweredErrors) {
		why = errSilent
	}
	return backend.Errorf(backend.Unreachable, "unavailable: %w", why).WithHint("bring the cluster's servers back")
}

// hasLeader tells true figures from those that a cluster makes up for what is offline, or has from a replica.
func hasLeader(cluster *jetstream.ClusterInfo) bool {
	return cluster == nil || cluster.Name == "" || cluster.Leader != ""
}

func (l look) stream(ctx context.Context, name string) (*jetstream.StreamInfo, error) {
	var info *jetstream.StreamInfo
	silent := false
	err := l.read(ctx, name, func(ctx context.Context) error {
		// Silence is either an election or a dead server. Any living replica of a queue answers a direct get.
		if silent && strings.HasPrefix(name, queueStreamPrefix) {
			_, err := l.conn.firstReply(ctx, l.conn.directSubject(name), streamRequest{Sequence: math.MaxInt64}.encode())
			if errors.Is(err, nats.ErrNoResponders) {
				return errNoServer
			}
		}
		info = &jetstream.StreamInfo{}
		err := l.conn.call(ctx, "STREAM.INFO."+name, nil, info)
		silent = errors.Is(err, context.DeadlineExceeded)
		if err == nil && !hasLeader(info.Cluster) {
			return errLeaderless
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	l.conn.noteStream(info)
	return info, nil
}

func (l look) consumer(ctx context.Context, stream, name string) (*jetstream.ConsumerInfo, error) {
	var info *jetstream.ConsumerInfo
	err := l.read(ctx, stream+"."+name, func(ctx context.Context) error {
		info = &jetstream.ConsumerInfo{}
		err := l.conn.call(ctx, "CONSUMER.INFO."+stream+"."+name, nil, info)
		if err == nil && !hasLeader(info.Cluster) {
			return errLeaderless
		}
		return err
	})
	if err == nil {
		l.conn.noteReaders(info)
	}
	return info, err
}

// streams returns every stream that is wanted.
func (l look) streams(ctx context.Context, wanted func(name string) bool) ([]listed[jetstream.StreamInfo], error) {
	return catalogue[jetstream.StreamInfo]{
		look: l, listSubject: "STREAM.LIST", namesSubject: "STREAM.NAMES", wanted: wanted, one: l.stream,
		identify: func(info *jetstream.StreamInfo) (string, *jetstream.ClusterInfo) {
			l.conn.noteStream(info)
			return info.Config.Name, info.Cluster
		},
	}.all(ctx)
}

func (l look) consumerCatalogue(stream string) catalogue[jetstream.ConsumerInfo] {
	return catalogue[jetstream.ConsumerInfo]{
		look: l, listSubject: "CONSUMER.LIST." + stream, namesSubject: "CONSUMER.NAMES." + stream, prefix: stream + ".",
		wanted: func(string) bool { return true },
		one: func(ctx context.Context, name string) (*jetstream.ConsumerInfo, error) {
			return l.consumer(ctx, stream, name)
		},
		identify: func(info *jetstream.ConsumerInfo) (string, *jetstream.ClusterInfo) { return info.Name, info.Cluster },
	}
}

// listed is a stream or a consumer that exists, with its figures or the reason why there are none.
type listed[Info any] struct {
	name string
	info *Info
	err  error
}

// catalogue lists streams, or the consumers of one. The client's own pager drops what
// the server calls missing, and loses its place when a page is short.
type catalogue[Info any] struct {
	look
	listSubject, namesSubject string
	// prefix makes of a name what [look.read] knows it by.
	prefix   string
	wanted   func(name string) bool
	one      func(ctx context.Context, name string) (*Info, error)
	identify func(*Info) (name string, _ *jetstream.ClusterInfo)
}

// listPage is a page of names or of figures.
type listPage[Item any] struct {
	Total     int    `json:"total"`
	Limit     int    `json:"limit"`
	Streams   []Item `json:"streams"`
	Consumers []Item `json:"consumers"`
	// Missing have no figures, even if they are on the page.
	Missing []string `json:"missing"`
}

func readPages[Item any](
	ask func(request []byte, page *listPage[Item]) error,
) (items []Item, missing []string, total int, _ error) {
	for offset := 0; ; {
		var page listPage[Item]
		if err := ask(fmt.Appendf(nil, `{"offset":%d}`, offset), &page); err != nil {
			return items, missing, total, err
		}
		items = slices.Concat(items, page.Streams, page.Consumers)
		missing = append(missing, page.Missing...)
		total = page.Total
		if offset += page.Limit; offset >= total || page.Limit <= 0 {
			return items, missing, total, nil
		}
	}
}

// all costs a request for each page while all is well. Otherwise it goes by the names, which
// the cluster knows whichever servers are down, and asks after each that the pages lacked.
func (c catalogue[Info]) all(ctx context.Context) ([]listed[Info], error) {
	found, whole, err := c.inPages(ctx)
	if err != nil {
		return nil, err
	}
	names := slices.Sorted(maps.Keys(found))
	if !whole {
		if names, err = c.names(ctx); err != nil {
			return nil, err
		}
	}
	names = slices.DeleteFunc(names, func(name string) bool { return !c.wanted(name) })
	rows := make([]listed[Info], len(names))
	var group errgroup.Group
	group.SetLimit(concurrentLooks)
	for i, name := range names {
		if rows[i] = (listed[Info]{name: name, info: found[name]}); rows[i].info == nil {
			group.Go(func() error {
				rows[i].info, rows[i].err = c.one(ctx, name)
				return nil
			})
		}
	}
	_ = group.Wait() // the errors are on the rows
	return c.withoutDeleted(ctx, rows), nil
}

// inPages returns the figures that can be trusted, and whether they are all.
func (c catalogue[Info]) inPages(ctx context.Context) (found map[string]*Info, whole bool, _ error) {
	if c.conn.beyondLeaf.Load() {
		return nil, false, nil // nothing bounds the size of a page
	}
	if err := c.conn.awaitConnection(ctx); err != nil {
		return nil, false, err
	}
	limit, clustered := answerTimeout, c.conn.clustered.Load()
	if clustered {
		limit = lookTry
	}
	infos, missing, total, err := readPages(func(request []byte, page *listPage[*Info]) error {
		ctx, cancel := context.WithTimeout(ctx, limit)
		defer cancel()
		return c.conn.call(ctx, c.listSubject, request, page)
	})
	if err != nil && (!clustered || !mayPass(err)) {
		return nil, false, err
	}
	found = map[string]*Info{}
	for _, info := range infos {
		if name, cluster := c.identify(info); hasLeader(cluster) && !slices.Contains(missing, name) {
			found[name] = info
			c.conn.unavailable.Delete(c.prefix + name)
		}
	}
	return found, err == nil && len(missing) == 0 && len(found) == total, nil
}

func (c catalogue[Info]) names(ctx context.Context) ([]string, error) {
	names, _, _, err := readPages(func(request []byte, page *listPage[string]) error {
		return c.read(ctx, c.namesSubject, func(ctx context.Context) error {
			return c.conn.call(ctx, c.namesSubject, request, page)
		})
	})
	if errors.Is(err, errSilent) {
		err = backend.Errorf(backend.Unreachable, "the cluster has no leader that answers").
			WithHint("bring the cluster's servers back")
	}
	slices.Sort(names)
	return slices.Compact(names), err
}

// withoutDeleted asks for the names again, since a server that is starting does not find what it holds either.
func (c catalogue[Info]) withoutDeleted(ctx context.Context, rows []listed[Info]) []listed[Info] {
	notFound := func(row listed[Info]) bool { return isAny(row.err, notFoundErrors) }
	if !slices.ContainsFunc(rows, notFound) {
		return rows
	}
	names, err := c.names(ctx)
	return slices.DeleteFunc(rows, func(row listed[Info]) bool {
		return err == nil && notFound(row) && !slices.Contains(names, row.name)
	})
}
