package search

import (
	"context"
	"encoding/gob"
	"os"
	"os/signal"
	"regexp"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	workerVariable = "QDESK_SEARCH_WORKER"
	// exitTooLarge is also the code with which Go ends a process that the system refuses memory.
	exitTooLarge = 2
	exitTooSlow  = 3
	exitBroken   = 4
	watchEvery   = 2 * time.Millisecond
	// spentBytes is the most that an idle worker keeps.
	spentBytes = 64 << 20
)

// Taking over here, not in main, gives every program that can search its workers, and spares them the rest of a start.
func init() {
	if os.Getenv(workerVariable) != "" {
		os.Exit(serveTasks())
	}
}

func serveTasks() (exitCode int) {
	defer func() {
		if recover() != nil {
			exitCode = exitBroken
		}
	}()
	// A signal to the whole group is for the parent, which may have messages to finish.
	signal.Ignore(os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	tasks, results := gob.NewDecoder(os.Stdin), gob.NewEncoder(os.Stdout)
	compiled := compiledExpressions{map[string]*regexp.Regexp{}, map[string]*program{}}
	for {
		var work task
		if tasks.Decode(&work) != nil {
			return 0
		}
		evaluate, err := compiled.prepare(work)
		if err != nil {
			return exitBroken
		}
		answer := withinLimits(runTimeFor(work.size()), evaluate)
		answer.Spent = memoryInUse() > spentBytes
		if results.Encode(answer) != nil {
			return 0
		}
	}
}

// compiledExpressions are by their source. They grow until the worker is spent.
type compiledExpressions struct {
	patterns map[string]*regexp.Regexp
	programs map[string]*program
}

// prepare does the part of a task that the limits of expressions and bodies have bounded already.
func (c compiledExpressions) prepare(work task) (evaluate func() result, err error) {
	if work.Pattern != "" {
		if c.patterns[work.Pattern] == nil {
			c.patterns[work.Pattern], err = regexp.Compile(work.Pattern)
		}
		return func() result { return result{Found: slices.ContainsFunc(work.Texts, c.patterns[work.Pattern].Match)} }, err
	}
	if c.programs[work.Program] == nil {
		c.programs[work.Program], err = compileProgram(work.Program)
	}
	if err != nil {
		return nil, err
	}
	in := c.programs[work.Program].inputOf(work)
	return func() result { return c.programs[work.Program].first(context.Background(), in, work.Wants) }, nil
}

// withinLimits ends the process if evaluate passes a limit. The watchdog cannot look while the collector waits
// for one long step, so the kernel's cap stands behind it, with room for the gaps in the heap.
func withinLimits(runTime time.Duration, evaluate func() result) result {
	before, deadline := memoryInUse(), time.Now().Add(runTime)
	// Garbage is collected before it can count.
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(before + maxMemory/2))
	defer capGrowth(2 * maxMemory)()
	var done atomic.Bool
	defer done.Store(true)
	defer time.AfterFunc(watchEvery, func() {
		for ; ; time.Sleep(watchEvery) {
			switch used, now := memoryInUse()-before, time.Now(); {
			case done.Load():
				return
			case used > maxMemory:
				os.Exit(exitTooLarge)
			case now.After(deadline):
				os.Exit(exitTooSlow)
			}
		}
	}).Stop()
	answer := evaluate()
	if memoryInUse()-before > maxMemory {
		os.Exit(exitTooLarge) //nolint:gocritic // What is deferred serves only the next task.
	}
	return answer
}

// memoryInUse includes stacks, which deep recursion fills.
func memoryInUse() int64 {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(samples)
	return int64(samples[0].Value.Uint64() - samples[1].Value.Uint64())
}
