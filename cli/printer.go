package cli

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"qdesk/admin"
	"qdesk/backend"
	"qdesk/codec/safetext"
)

const (
	progressInterval = 100 * time.Millisecond
	progressBarCells = 24
)

// printer writes results to standard output, and notes and progress to standard error.
type printer struct {
	terminal
	format format

	mu sync.Mutex
	// A stream has one header, and columns that only grow.
	headerDone bool
	// inList is set between the parts of a list.
	inList     bool
	widths     []int
	progressAt time.Time
}

// Show writes a result in one piece.
func (p *printer) Show(result admin.Result) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.format.isForPeople() {
		result = result.ForPeople()
	}
	if result.Shape() != admin.Stream && !p.inList {
		p.headerDone, p.widths = false, nil
	} else if result.Shape() == admin.Stream && result.Len() == 0 {
		return nil
	}
	render := p.table
	if p.format.isJSON() {
		render = p.json
	} else if p.format == formatCSV {
		render = p.csv
	}
	text, err := render(result)
	if err != nil {
		return err
	}
	p.headerDone, p.inList = true, result.Shape() == admin.Part
	if p.stdoutIsTTY {
		p.eraseProgress()
	}
	_, err = io.WriteString(p.stdout, text)
	return err
}

func (p *printer) json(result admin.Result) (string, error) {
	inLines, isList := p.format == formatJSONL || result.Shape() == admin.Stream, result.Shape() != admin.One
	var out bytes.Buffer
	separator := "["
	if p.inList {
		separator = ","
	}
	for i := range result.Len() {
		item, err := result.JSON(i)
		if err != nil {
			return "", err
		}
		switch item = safetext.JSON(item); {
		case inLines:
			out.Write(item)
			out.WriteByte('\n')
		case !isList:
			err = json.Indent(&out, item, "", "  ")
			out.WriteByte('\n')
		default:
			out.WriteString(separator + "\n  ")
			separator, err = ",", json.Indent(&out, item, "  ", "  ")
		}
		if err != nil {
			return "", err
		}
	}
	switch {
	case inLines || result.Shape() != admin.List:
	case separator == "[":
		out.WriteString("[]\n")
	default:
		out.WriteString(listEnd)
	}
	return out.String(), nil
}

const listEnd = "\n]\n"

// finish leaves the output whole, also when an action failed between the parts of a list.
func (p *printer) finish() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.eraseProgress()
	if p.inList && p.format == formatJSON {
		_, _ = io.WriteString(p.stdout, listEnd) // the action's own error is the one to report
	}
}

func (p *printer) csv(result admin.Result) (string, error) {
	rows, err := p.rows(result)
	if err != nil {
		return "", err
	}
	for _, row := range rows {
		for i, cell := range row {
			if cell == backend.UnknownText {
				cell = ""
			}
			if p.stdoutIsTTY {
				cell = safetext.Line(cell)
			}
			row[i] = safetext.Cell(cell)
		}
	}
	var out strings.Builder
	err = csv.NewWriter(&out).WriteAll(rows)
	return out.String(), err
}

// rows are a result's cells, after its header if that is still due.
func (p *printer) rows(result admin.Result) ([][]string, error) {
	header := result.Header()
	hasColumns := len(header) > 0
	var rows [][]string
	for i := range result.Len() {
		cells := result.Cells(i)
		if !hasColumns {
			fields, err := admin.FieldsOf(result, i)
			if err != nil {
				return nil, err
			}
			header = nil
			for _, field := range fields {
				header, cells = append(header, field.Name), append(cells, field.Value.String())
			}
		}
		rows = append(rows, cells)
	}
	if !p.headerDone {
		rows = append([][]string{header}, rows...)
	}
	return rows, nil
}

// Note writes one line to standard error.
func (p *printer) Note(text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.eraseProgress()
	fmt.Fprintln(p.stderr, safetext.Line(text))
}

// Progress redraws one line, when a person is watching.
func (p *printer) Progress(progress admin.Progress) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.stderrIsTTY || time.Since(p.progressAt) < progressInterval {
		return
	}
	line := safetext.Line(progress.Text)
	if total := progress.Total.N; total > 0 {
		done := min(progress.Done, total)
		filled := int(done * progressBarCells / total)
		line = fmt.Sprintf("[%s%s] %3d%%  %s", strings.Repeat("#", filled),
			strings.Repeat("-", progressBarCells-filled), done*100/total, line)
	}
	fmt.Fprint(p.stderr, "\r", line, "\x1b[K")
	p.progressAt = time.Now()
}

func (p *printer) eraseProgress() {
	if !p.progressAt.IsZero() {
		fmt.Fprint(p.stderr, "\r\x1b[K")
		p.progressAt = time.Time{}
	}
}
