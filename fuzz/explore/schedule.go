//go:build quickbreak_explore

package explore

import (
	"fmt"
	"strings"
)

// A Switch gives the race's step of that number to an actor, or if that one has
// finished, to the next.
type Switch struct {
	Step, Actor int
	// Freeze keeps the actor that was running from doing so until all others finish.
	Freeze bool
}

// A Schedule is switches in order of step. As text it is like "0b,17a,40B":
// steps and actors, with a capital for a switch that freezes.
type Schedule []Switch

func (s Schedule) String() string {
	words := make([]string, len(s))
	for i, sw := range s {
		words[i] = fmt.Sprint(sw.Step, nameOf(sw.Actor))
		if sw.Freeze {
			words[i] = strings.ToUpper(words[i])
		}
	}
	return strings.Join(words, ",")
}

// ParseSchedule reads what String writes.
func ParseSchedule(text string) (Schedule, error) {
	var s Schedule
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' }) {
		var step int
		var letter rune
		_, err := fmt.Sscanf(strings.ToLower(word), "%d%c", &step, &letter)
		if err != nil || letter < 'a' || letter >= 'a'+alone {
			return nil, fmt.Errorf("explore: schedule has %q, want a step and an actor, such as 17a", word)
		}
		s = append(s, Switch{Step: step, Actor: int(letter - 'a'), Freeze: word != strings.ToLower(word)})
	}
	return s, nil
}

func nameOf(actor int) string {
	if actor == alone {
		return "-"
	}
	return string(rune('a' + actor))
}
