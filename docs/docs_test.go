// Package docs keeps the manual in step with the code.
package docs

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"bitween/internal/catalog"
	"bitween/internal/cli"
	"bitween/internal/expr"
	"bitween/internal/hub"
	"bitween/internal/spec"
	"bitween/internal/trial"
)

var update = flag.Bool("update", false, "rewrite the tables of settings")

func pages(t *testing.T) map[string]string {
	names, err := filepath.Glob("*.md")
	require.NoError(t, err)
	texts := map[string]string{}
	for _, name := range append(names, "../README.md") {
		text, err := os.ReadFile(name)
		require.NoError(t, err)
		texts[name] = string(text)
	}
	return texts
}

func declarations() map[string]any {
	declared := map[string]any{}
	for _, kind := range catalog.Kinds {
		declared[kind.Section] = kind.New()
	}
	declared[catalog.TestsSection] = new(trial.Test)
	for name, provider := range hub.Adapters.Providers {
		declared[name] = provider.NewSettings()
	}
	for name, delivery := range hub.Adapters.Deliveries {
		declared[name] = delivery.NewSettings()
	}
	return declared
}

var generated = regexp.MustCompile(`(?s)<!-- settings: ([\w. ]+) -->\n.*?<!-- end -->`)

func TestEverySettingIsDocumented(t *testing.T) {
	undocumented := declarations()
	for name, text := range pages(t) {
		current := generated.ReplaceAllStringFunc(text, func(block string) string {
			// One table may be for several that have the same settings.
			subjects := strings.Fields(generated.FindStringSubmatch(block)[1])
			subject, declared := subjects[0], undocumented[subjects[0]]
			for _, one := range subjects {
				require.Contains(t, undocumented, one)
				require.IsType(t, declared, undocumented[one])
				delete(undocumented, one)
			}
			var perGateway []spec.Field
			if provider, ok := hub.Adapters.Providers[subject]; ok {
				perGateway = spec.Fields(reflect.TypeOf(provider.NewEndpointSettings()))
			}
			return fmt.Sprintf("<!-- settings: %s -->\n| Setting | Default | Meaning |\n|---|---|---|\n%s<!-- end -->", strings.Join(subjects, " "), rows(reflect.TypeOf(declared), "", perGateway))
		})
		if *update {
			require.NoError(t, os.WriteFile(name, []byte(current), 0o644))
		} else {
			require.Equal(t, current, text, "%s is out of date; run: go test ./docs -update", name)
		}
	}
	require.Empty(t, undocumented)
}

func rows(t reflect.Type, prefix string, perGateway []spec.Field) string {
	var table strings.Builder
	for _, field := range spec.Fields(t) {
		fallback := field.Tag.Get("default")
		if fallback != "" {
			fallback = "`" + fallback + "`"
		} else if field.Required() {
			fallback = "required"
		}
		meaning := []string{field.Tag.Get("doc")}
		if enum := field.Tag.Get("enum"); strings.Contains(enum, ",") {
			meaning = append(meaning, "One of `"+strings.ReplaceAll(enum, ",", "`, `")+"`.")
		}
		if most := field.Tag.Get("max"); most != "" {
			meaning = append(meaning, "At most "+most+".")
		}
		if template := reflect.TypeFor[expr.Template](); field.Type == template || field.Type == reflect.MapOf(reflect.TypeFor[string](), template) {
			meaning = append(meaning, "Interpolates.")
		}
		if field.Tag.Get("secret") != "" {
			meaning = append(meaning, "Secret.")
		}
		if slices.ContainsFunc(perGateway, func(f spec.Field) bool { return f.Name == field.Name }) {
			meaning = append(meaning, "A gateway can override it.")
		}
		fmt.Fprintf(&table, "| `%s%s` | %s | %s |\n", prefix, field.Name, fallback, strings.Join(meaning, " "))
		if field.IsGroup() {
			table.WriteString(rows(field.Type, prefix+field.Name+".", nil))
		} else if field.Type.Kind() == reflect.Slice && field.Type.Elem().Kind() == reflect.Struct && len(spec.Fields(field.Type.Elem())) > 0 && field.Type.Elem() != t && reflect.PointerTo(field.Type.Elem()) != t {
			table.WriteString(rows(field.Type.Elem(), prefix+field.Name+"[].", nil))
		}
	}
	return table.String()
}

var snippet = regexp.MustCompile("(?s)```yaml\n(.*?)```")

// check is what a user's `bitween check` does.
func check(t *testing.T, path, origin string) string {
	for name, value := range map[string]string{"SHOP_AMQP_URL": "amqp://localhost", "SHOP_DB_URL": "postgres://localhost/shop", "CARRIER_SECRET": "secret", "CARRIER_URL": "https://carrier.example", "LEDGER_URL": "https://ledger.example"} {
		t.Setenv(name, value)
	}
	var printed strings.Builder
	require.Zero(t, cli.Run(t.Context(), []string{"check", path}, nil, &printed, &printed), "%s: %s", origin, &printed)
	return printed.String()
}

func TestEverySnippetIsAValidConfiguration(t *testing.T) {
	for name, text := range pages(t) {
		for _, match := range snippet.FindAllStringSubmatch(text, -1) {
			path := filepath.Join(t.TempDir(), "snippet.yaml")
			require.NoError(t, os.WriteFile(path, []byte(match[1]), 0o600))
			check(t, path, name)
		}
	}
}

func TestEveryExamplePassesItsTests(t *testing.T) {
	paths, err := filepath.Glob("../examples/*/bitween.yaml")
	require.NoError(t, err)
	require.GreaterOrEqual(t, len(paths), 3)
	for _, path := range paths {
		require.Contains(t, check(t, path, path), "passed")
	}
}

var (
	link        = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)`)
	notInAnchor = regexp.MustCompile(`[^a-z0-9 -]`)
)

func TestEveryLinkLeadsSomewhere(t *testing.T) {
	for name, text := range pages(t) {
		for _, match := range link.FindAllStringSubmatch(text, -1) {
			target := filepath.Join(filepath.Dir(name), cmp.Or(match[1], filepath.Base(name)))
			_, err := os.Stat(target)
			require.NoError(t, err, name)
			if match[2] == "" {
				continue
			}
			page, _ := os.ReadFile(target)
			var anchors []string
			for _, title := range heading.FindAllStringSubmatch(string(page), -1) {
				anchors = append(anchors, strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-"))
			}
			require.Contains(t, anchors, match[2], "%s links to %s", name, target)
		}
	}
}
