// Bench measures Bitween. Its races run one job through Bitween, a bare program
// and, if BENTO names a binary, Bento: in turn, on one broker, checking what
// came out. The other measurements are of Bitween alone.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"

	"bitween/test/rig"
)

// bench is what every measurement has at hand.
type bench struct {
	*rig.Program
	binary, amqp, postgres string
	// bento is empty if there is none to race.
	bento  string
	rounds int
	only   string
	tune   bool
}

type measurement struct {
	name string
	run  func(*bench)
	// usual ones run when none is named.
	usual bool
}

var measurements = []measurement{
	{"relay", raceRelay, true}, {"small", raceSmall, true}, {"big", raceBig, true}, {"latency", raceLatency, true},
	{"http-in", raceHTTPIn, true}, {"http-out", raceHTTPOut, true}, {"kafka", raceKafka, true}, {"database", raceDatabase, true},
	{"subscriptions", raceManySubscriptions, true}, {"fan-out", raceFanOut, true}, {"idle", timeIdle, true},
	{"full", raceFullStore, false}, {"features", timeFeatures, false}, {"lifecycle", timeLifecycle, false}, {"search", timeSearches, false},
	{"large", drainLarge, false}, {"changes", timeChanges, false}, {"takeover", timeTakeovers, false},
}

func main() {
	if len(os.Args) == 3 && os.Args[1] == "bare" {
		log.Fatal(runBare(os.Args[2]))
	}
	b := bench{bento: os.Getenv("BENTO")}
	flag.IntVar(&b.rounds, "rounds", 3, "runs of each program")
	flag.StringVar(&b.only, "only", "", "race only the programs whose names match this regular expression")
	flag.BoolVar(&b.tune, "tune", false, "race Bento with each of several settings")
	flag.Parse()
	var names []string
	for _, m := range measurements {
		names = append(names, m.name)
	}
	if slices.ContainsFunc(flag.Args(), func(name string) bool { return !slices.Contains(names, name) }) {
		log.Fatal("the measurements are ", strings.Join(names, ", "))
	}
	rig.Main(func(t *rig.Program) {
		b.Program, b.binary, b.amqp, b.postgres = t, rig.Build(t), rig.SharedBroker(t).URL, rig.SharedPostgres(t)
		for _, m := range measurements {
			if slices.Contains(flag.Args(), m.name) || flag.NArg() == 0 && m.usual {
				fmt.Printf("\n# %s\n", m.name)
				b.part(m.run)
			}
		}
	})
}

// part runs something with cleanups of its own.
func (b *bench) part(run func(*bench)) {
	b.Must(func(t *rig.Program) {
		inner := *b
		inner.Program = t
		run(&inner)
	})
}

const sqlite, postgres = "SQLite", "PostgreSQL"

var stores = []string{sqlite, postgres}

// newHub is not yet started.
func (b *bench) newHub(store, config string) *rig.Hub {
	hub := rig.NewHub(b, b.binary, config)
	if store == postgres {
		hub.OnPostgres(rig.NewDatabase(b, b.postgres), "bench")
	}
	return hub
}

func (b *bench) onBothStores(run func(b *bench, store string)) {
	for _, store := range stores {
		fmt.Println(store)
		b.part(func(b *bench) { run(b, store) })
	}
}
