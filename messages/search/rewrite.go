package search

import (
	"errors"
	"fmt"
	"math"

	"github.com/itchyny/gojq"

	"qdesk/backend"
	"qdesk/codec/jsondoc"
	"qdesk/messages/content"
)

// Rewrite changes bodies by a jq expression. It is safe for concurrent use.
type Rewrite struct{ program *program }

// CompileRewrite makes the rewrite that gives each body the expression's one output as its value.
func CompileRewrite(jq string) (*Rewrite, error) {
	compiled, err := compileProgram(jq)
	if err != nil {
		return nil, err
	}
	return &Rewrite{compiled}, nil
}

// Apply returns the body as it is to be stored. An Invalid error is about this one message.
func (r *Rewrite) Apply(body *content.Content) ([]byte, error) {
	answer, view, err := r.program.run(body, wantBody)
	if _, ranAway := errors.AsType[runaway](err); ranAway || errors.Is(err, ErrBodyPastLimit) {
		return nil, errNotRewritten(err)
	} else if err != nil {
		return nil, err
	}
	if answer.Failure != "" {
		return nil, errNotRewritten(errors.Join(body.Unread(), errors.New(answer.Failure)))
	}
	value, isWhole := jsondoc.Decode([]byte(answer.Text))
	if !isWhole {
		return nil, errNotRewritten(errors.New("the result is too large, or nested too deep"))
	}
	rewritten, err := body.Rewrite(view, value)
	if err != nil {
		return nil, errNotRewritten(err)
	}
	return rewritten, nil
}

func errNotRewritten(why error) error {
	return backend.Errorf(backend.Invalid, "it cannot be rewritten").WithQuote(why)
}

func onlyOutput(outputs gojq.Iter) result {
	value, given := outputs.Next()
	if !given {
		return result{Failure: "the expression gives nothing for it"}
	}
	if err, failed := value.(error); failed {
		return failure(err)
	}
	if next, more := outputs.Next(); more {
		if err, failed := next.(error); failed {
			return failure(err)
		}
		return result{Failure: "the expression gives more than one result; join its changes with |"}
	}
	if err := checkFloats(value, 0); err != nil {
		return failure(err)
	}
	encoded, _ := gojq.Marshal(value) // it cannot fail on jq's own values
	return result{Found: true, Text: string(encoded)}
}

// checkFloats refuses what a function of jq's, such as pow, has left with too few digits.
func checkFloats(value any, depth int) error {
	const mostExact = 1 << 53
	if depth > jsondoc.MaxPatchDepth {
		return jsondoc.ErrTooDeep
	}
	var err error
	switch value := value.(type) {
	case float64:
		if math.IsNaN(value) || math.Abs(value) >= mostExact {
			err = fmt.Errorf("%g has passed through a float, and is not exact", value)
		}
	case []any:
		for i := 0; i < len(value) && err == nil; i++ {
			err = checkFloats(value[i], depth+1)
		}
	case map[string]any:
		for _, member := range value {
			if err = checkFloats(member, depth+1); err != nil {
				break
			}
		}
	}
	return err
}
