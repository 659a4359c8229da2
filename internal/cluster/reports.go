package cluster

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"

	"bitween/internal/catalog"
	"bitween/internal/pipeline"
	"bitween/internal/supervisor"
)

// report is what one node tells the others of itself.
type report struct {
	Sources supervisor.Report        `json:"sources"`
	Holds   map[string]pipeline.Hold `json:"holds"`
}

func (m *Member) publishReport(ctx context.Context) error {
	current, err := json.Marshal(report{m.Supervisor.Report(), m.Pipeline.Holds()})
	if err == nil && !bytes.Equal(current, m.lastReport) {
		if err = m.Store.SaveReport(ctx, current); err == nil {
			m.lastReport = current
		}
	}
	return err
}

// Health is what every node says, at one moment.
type Health struct {
	supervisor *supervisor.Supervisor
	others     []supervisor.Report
	// Holds has the oldest hold of each subscription that has one.
	Holds map[string]pipeline.Hold
}

// Health has this node's part even if it fails.
func (m *Member) Health(ctx context.Context) (Health, error) {
	health := Health{supervisor: m.Supervisor, Holds: m.Pipeline.Holds()}
	stored, err := m.Store.OthersReports(ctx)
	for _, encoded := range stored {
		var other report
		err = errors.Join(err, json.Unmarshal(encoded, &other))
		health.others = append(health.others, other.Sources)
		for name, hold := range other.Holds {
			if known, held := health.Holds[name]; !held || hold.Since.Before(known.Since) {
				health.Holds[name] = hold
			}
		}
	}
	return health, err
}

// Status is a data source's, without its depths.
func (h Health) Status(source *catalog.Source) supervisor.SourceStatus {
	return h.supervisor.Status(source, h.others)
}
