package findings

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/dustin/go-humanize/english"

	"qdesk/backend"
	"qdesk/nodes/node"
)

// DeadLetterQueues has a key for each queue that takes dead letters, with what is known to send them there.
// It reads the state's Context, Queues, subscriptions and NodeSettings.
func (s State) DeadLetterQueues(limits Thresholds) map[string][]string {
	sources := map[string][]string{}
	add := func(target, source string) {
		if target != "" && !slices.Contains(sources[target], source) {
			sources[target] = append(sources[target], source)
		}
	}
	for _, q := range s.Queues {
		add(deadLetterQueueOf(q), q.Name)
		if q.Details.Get(backend.HoldsDeadLettersDetail).Known() {
			add(q.Name, "the queues that their headers name")
		}
	}
	for _, subscription := range s.Survey.Subscriptions {
		add(subscription.DeadLetterQueue, "a subscription to "+subscription.Topic)
	}
	for _, settings := range s.NodeSettings {
		for _, to := range []*node.Destination{settings.Failure, settings.Catch} {
			if to != nil && s.isHere(to.Context) {
				add(to.Queue, "a node") // not everybody who sees the queue may see the node
			}
		}
	}
	for _, q := range s.Queues {
		_, dead := sources[q.Name]
		dead = dead || isDeadLetterName(cmp.Or(q.Signs.Stream, q.Name))
		if said := limits.ruleFor(s.Context, q.Name).DeadLetters; said != nil {
			dead = *said
		}
		if dead {
			sources[q.Name] = slices.Clip(sources[q.Name])
		} else {
			delete(sources, q.Name)
		}
	}
	return sources
}

func deadLetterQueueOf(q backend.Queue) string {
	return cmp.Or(string(q.DeadLetterQueue), q.Signs.BackoutQueue)
}

var deadLetterWords = []string{
	" dlq ", " deadq ", " dead letter ", " dead letters ", " deadletter ", " deadletters ", " deadletterqueue ",
	" backout ", " boq ", " poison ",
}

// isDeadLetterName looks for whole words. Anything but a letter ends one, and so does a change of case.
func isDeadLetterName(name string) bool {
	letters, words := []rune(name+" "), []rune{' '}
	for i, letter := range letters {
		if !unicode.IsLetter(letter) {
			letter = ' '
		} else if i > 0 && unicode.IsUpper(letter) && unicode.IsLetter(letters[i-1]) &&
			(unicode.IsLower(letters[i-1]) || unicode.IsLower(letters[i+1])) {
			words = append(words, ' ')
		}
		words = append(words, unicode.ToLower(letter))
	}
	text := string(words)
	return slices.ContainsFunc(deadLetterWords, func(word string) bool { return strings.Contains(text, word) })
}

func deadLetters(s State, q queue, _ Thresholds) (Finding, bool) {
	held := q.Held().N
	if !q.dead || held == 0 || q.viewed {
		return Finding{}, false
	}
	origin := "its name or a rule makes it a dead-letter queue"
	if sources := s.deadLetters[q.Name]; len(sources) > 0 {
		origin = "from " + someOf(sources, strings.Clone)
	}
	f := q.finding(english.Plural(int(held), "dead letter", ""), origin+"; "+q.ageClause())
	f.Fix, f.Since, f.symptom = []string{"queue", "triage", q.Name}, q.readAt.Add(-q.age()), symptom{}
	f.deadLetters = held
	if q.RetentionSeconds.Known {
		f.Evidence += "; " + q.expiryClause(q.Signs.KeepsAge)
		if seconds(q.RetentionSeconds.N)-q.age() < soon {
			f.Severity = Critical
		}
	}
	return f, true
}

// longestRetention is the most that SQS accepts.
const longestRetention = 14 * 24 * time.Hour

// deadLetterRetention is about the systems where the time in the source counts against a dead letter.
func deadLetterRetention(s State, _ Thresholds) (found []Finding) {
	longest := map[string]backend.Queue{}
	for _, source := range s.Queues {
		if target := string(source.DeadLetterQueue); source.Signs.KeepsAge &&
			source.RetentionSeconds.N > longest[target].RetentionSeconds.N {
			longest[target] = source
		}
	}
	for _, q := range s.queues {
		source, fed := longest[q.Name]
		kept, needed := seconds(q.RetentionSeconds.N), seconds(source.RetentionSeconds.N)
		if !fed || !q.RetentionSeconds.Known || kept > needed || kept >= longestRetention {
			continue
		}
		f := Finding{
			Severity: Warning, Object: q.Name, Summary: "expires sooner than its source",
			Evidence: fmt.Sprintf("keeps messages for %s, and %s for %s; a dead letter can expire as it arrives", span(kept),
				source.Name, span(needed)),
			Fix: []string{"queue", "set", q.Name, "--retention", exactSpan(min(2*needed, longestRetention))},
		}
		if kept == needed { // as in every pair that was made with the defaults
			f.Severity, f.Summary = Info, "keeps messages no longer than its source"
		}
		found = append(found, f)
	}
	return found
}
