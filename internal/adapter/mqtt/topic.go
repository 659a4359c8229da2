package mqtt

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"unicode"
	"unicode/utf8"

	"bitween/internal/exchange"
	"bitween/internal/expr"
)

const (
	sharePrefix = "$share/"
	wildcards   = "+#"
	// maxLevels is about Mosquitto's limit, beyond which it drops the connection.
	maxLevels = 200
)

// checkText is MQTT's rule for strings. A broker may drop the connection of whoever breaks it.
func checkText(text string) error {
	switch {
	case len(text) > math.MaxUint16:
		return fmt.Errorf("is over MQTT's limit of %d bytes", math.MaxUint16)
	case !utf8.ValidString(text) || strings.ContainsFunc(text, isForbidden):
		return errors.New("has what MQTT forbids: a control character, a non-character, or bytes that are not UTF-8")
	}
	return nil
}

func isForbidden(r rune) bool {
	return unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.Is(unicode.Noncharacter_Code_Point, r)
}

// checkLevels is what topics and filters have in common.
func checkLevels(name string) error {
	switch {
	case name == "":
		return errors.New("is empty")
	case strings.Count(name, "/") >= maxLevels:
		return fmt.Errorf("has over %d levels", maxLevels)
	}
	return checkText(name)
}

func checkTopic(topic string) error {
	if strings.ContainsAny(topic, wildcards) {
		return errors.New("cannot have + or #, which are for subscribing")
	}
	return checkLevels(topic)
}

func checkFilter(endpoint string) error {
	group, filter, shared := cutShare(endpoint)
	if shared && (group == "" || filter == "" || strings.ContainsAny(group, wildcards)) {
		return errors.New("a shared subscription is like $share/group/orders/#, with no + or # in the group")
	}
	levels := strings.Split(filter, "/")
	for i, level := range levels {
		if strings.ContainsAny(level, wildcards) && level != "+" && (level != "#" || i < len(levels)-1) {
			return errors.New("+ must be a whole level, and # the whole last one, as in orders/+/lines/#")
		}
	}
	return checkLevels(endpoint)
}

func cutShare(endpoint string) (group, filter string, shared bool) {
	if filter, shared = strings.CutPrefix(endpoint, sharePrefix); shared {
		group, filter, _ = strings.Cut(filter, "/")
	}
	return group, filter, shared
}

// renderTopic keeps a document from choosing more of the topic than the setting leaves to it.
func renderTopic(template expr.Template, scope *expr.Scope) (string, error) {
	isWhole := len(template.Parts()) == 1
	topic, err := template.RenderEscaped(scope, func(before, value string) (string, error) {
		switch {
		case !isWhole && strings.Contains(value, "/"):
			return "", exchange.Fail(exchange.Unacceptable, "the value has a /, which would add a level; try @uri, or make the whole topic one expression")
		case before == "" && strings.HasPrefix(value, "$"):
			return "", exchange.Fail(exchange.Unacceptable, "the value starts with $, and such topics are the broker's own")
		}
		return value, nil
	})
	if err != nil {
		return "", exchange.AsFailure(fmt.Errorf("topic: %w", err), exchange.BadExpression)
	}
	if err := checkTopic(topic); err != nil {
		return "", exchange.Fail(exchange.Unacceptable, "the topic %.100q %s", topic, err)
	}
	return topic, nil
}
