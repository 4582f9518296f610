package batch

import "example.com/riata"

// A fit's result is a model file. The results of a shard are the engine's own bytes.

// A storedOuterFold is the result of one outer fold of a comparison.
type storedOuterFold struct {
	Fold   int      `json:"fold"`
	Folds  int      `json:"folds"`
	Score  string   `json:"score"`
	Groups []string `json:"groups"`
	// Scores has a row for each of the methods pooled, pooled-intercepts, separate and shared, then from version 2
	// for mixed, and for blend if it was asked for. A row has a sum and a weight for each group, and then for all.
	Scores [][][2]riata.Float `json:"scores"`
}

func storeOuterFold(p *riata.ComparePart) storedOuterFold {
	return storedOuterFold{Fold: p.Fold, Folds: p.Folds, Score: string(p.Score), Groups: p.Groups, Scores: p.Scores}
}

func (s storedOuterFold) restore() *riata.ComparePart {
	return &riata.ComparePart{Fold: s.Fold, Folds: s.Folds, Score: riata.Score(s.Score), Groups: s.Groups, Scores: s.Scores}
}

// A storedResample is the result of one resample of stability selection.
type storedResample struct {
	Resample   int             `json:"resample"`
	Tau        riata.Float     `json:"tau"`
	Candidates int             `json:"candidates"`
	Positive   []storedTerm    `json:"positive"`
	Negative   []storedTerm    `json:"negative"`
	Faint      []storedTerm    `json:"faint,omitempty"`
	Support    []storedSupport `json:"support,omitempty"`
}

type storedSupport struct {
	Rows     int  `json:"rows"`
	Carriers int  `json:"carriers"`
	Events   int  `json:"events,omitempty"`
	Thin     bool `json:"thin,omitempty"`
}

type storedTerm struct {
	Group   string `json:"group,omitempty"`
	Feature string `json:"feature"`
	Class   string `json:"class,omitempty"`
}

func storeResample(p *riata.StabilityPart) storedResample {
	term := func(t riata.Term) storedTerm { return storedTerm(t) }
	return storedResample{
		Resample: p.Resample, Tau: p.Tau, Candidates: p.Candidates,
		Positive: convert(p.Positive, term), Negative: convert(p.Negative, term), Faint: convert(p.Faint, term),
		Support: convert(p.Support, func(s riata.Support) storedSupport { return storedSupport(s) }),
	}
}

func (s storedResample) restore() *riata.StabilityPart {
	term := func(t storedTerm) riata.Term { return riata.Term(t) }
	return &riata.StabilityPart{
		Resample: s.Resample, Tau: s.Tau, Candidates: s.Candidates,
		Positive: convert(s.Positive, term), Negative: convert(s.Negative, term), Faint: convert(s.Faint, term),
		Support: convert(s.Support, func(s storedSupport) riata.Support { return riata.Support(s) }),
	}
}
