package search

import (
	"encoding/gob"
	"os"
	"os/exec"
	"runtime"
	"time"

	"qdesk/backend"
	"qdesk/messages/content"
)

const (
	// maxWorkers bounds the memory and the processors that all expressions take together.
	maxWorkers = 2
	// workerPatience is for a worker that is too stuck to keep its own limit of time.
	workerPatience = 30 * time.Second
)

// task is one expression, Pattern or Program, with what it reads of one message.
type task struct {
	Pattern string
	Texts   [][]byte

	Program    string
	Wants      want
	Body       content.View
	Message    []byte
	Attributes []backend.Attribute
}

// want is what is asked of a jq expression.
type want int

const (
	wantTruth want = iota // whether any output is true
	wantField             // the first output that is not null, as text
	wantBody              // its one output, as JSON, with exact numbers
)

func (t task) size() int {
	size := len(t.Body.Data) + len(t.Message)
	for _, text := range t.Texts {
		size += len(text)
	}
	for _, attribute := range t.Attributes {
		size += len(attribute.Name) + len(attribute.Value)
	}
	return size
}

// result is the answer to a task.
type result struct {
	Found bool
	// Failure is the error in which the expression ended. It may quote the message.
	Failure string
	// Text is the value, if one was wanted and it is not TooLong.
	Text    string
	TooLong bool
	// Spent asks for the worker to be replaced, since it holds much memory.
	Spent bool
}

var (
	// turns are given in the order of asking, so that one user's slow expression lets others' in between messages.
	turns       = make(chan struct{}, maxWorkers)
	idleWorkers = make(chan *worker, maxWorkers)
)

// worker is another process of this program. It ends when its input does, so at the latest with this one.
type worker struct {
	process *exec.Cmd
	tasks   *gob.Encoder
	results *gob.Decoder
}

func runInWorker(work task) (result, error) {
	turns <- struct{}{}
	defer func() { <-turns }()
	select {
	case idle := <-idleWorkers:
		// One that something else has killed meanwhile says nothing of the expression.
		if answer, err := idle.run(work); backend.KindOf(err) != backend.Failed {
			return answer, err
		}
	default:
	}
	fresh, err := startWorker()
	if err != nil {
		return result{}, backend.Errorf(backend.Failed, "start a process for the expression: %w", err)
	}
	return fresh.run(work)
}

func startWorker() (*worker, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	process := exec.Command(program, "search-worker") // the word is for ps
	if runtime.GOOS == "linux" {
		process.Path = "/proc/self/exe" // the same release, even after an upgrade has replaced the file
	}
	// The second thread is the watchdog's.
	process.Env = append(backend.ProgramEnvironment(), workerVariable+"=1", "GOMAXPROCS=2")
	tasks, err := process.StdinPipe()
	if err != nil {
		return nil, err
	}
	results, err := process.StdoutPipe()
	if err != nil {
		return nil, err
	}
	return &worker{process, gob.NewEncoder(tasks), gob.NewDecoder(results)}, process.Start()
}

// run leaves the worker idle, or ended.
func (w *worker) run(work task) (answer result, _ error) {
	stuck := time.AfterFunc(runTimeFor(work.size())+workerPatience, w.kill)
	err := w.tasks.Encode(work)
	if err == nil {
		err = w.results.Decode(&answer)
	}
	inTime := stuck.Stop()
	if err == nil && inTime && !answer.Spent {
		idleWorkers <- w
		return answer, nil
	}
	w.kill()
	ending := w.process.Wait()
	switch code := w.process.ProcessState.ExitCode(); {
	case err == nil:
		return answer, nil
	case code == exitTooSlow || !inTime:
		return result{}, errTooSlow(work.size())
	case code == exitTooLarge:
		return result{}, errRunaway("needs more than the limit of %d MiB of memory", maxMemory>>20)
	default:
		return result{}, backend.Errorf(backend.Failed, "the process that ran the expression ended: %w", ending)
	}
}

func (w *worker) kill() { _ = w.process.Process.Kill() }
