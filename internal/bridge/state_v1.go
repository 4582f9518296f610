package bridge

import (
	"encoding/json"
	"slices"

	"example.com/riata"
	"example.com/riata/internal/bridge/message"
)

// stateV1 is the state of version 1. Old pickles hold it, so none of these types may change. Its names
// are those of version 1 of the model file, which is how it becomes an outline.
type stateV1 struct {
	outlineV1
	storedSolution
}

type outlineV1 struct {
	Outcome string   `json:"outcome"`
	Family  string   `json:"family"`
	Labels  []string `json:"labels"`
	Roles   struct {
		Outcomes    []string `json:"outcomes"`
		Group       string   `json:"group"`
		ID          string   `json:"id"`
		Drop        []string `json:"drop"`
		Categorical []string `json:"categorical"`
		Weights     string   `json:"weights"`
		Offset      string   `json:"offset"`
		Event       string   `json:"event"`
		Entry       string   `json:"entry"`
		Fold        string   `json:"fold"`
		Cluster     string   `json:"cluster"`
	} `json:"roles"`
	Options     optionsV1     `json:"options"`
	Rows        int           `json:"rows"`
	Dropped     int           `json:"dropped"`
	Groups      []groupV1     `json:"groups"`
	Encoding    []variableV1  `json:"encoding"`
	Means       []float64     `json:"means"`
	Scales      []float64     `json:"scales"`
	Radii       []riata.Float `json:"radii"`
	Ambiguities []struct {
		Feature  string      `json:"feature"`
		Reason   string      `json:"reason"`
		Low      riata.Float `json:"low"`
		High     riata.Float `json:"high"`
		Anchored float64     `json:"anchored"`
	} `json:"ambiguities"`
	Notes []struct {
		Kind string `json:"kind"`
		Text string `json:"text"`
	} `json:"notes"`
	CV         *crossValidationV1 `json:"cv"`
	Trace      *traceV1           `json:"trace"`
	Comparison *comparisonV1      `json:"comparison"`
	Stability  *stabilityV1       `json:"stability"`
	Marks      struct {
		Missing       []string `json:"missing"`
		Literal       []string `json:"literal"`
		JoinedMissing []string `json:"joined_missing"`
		JoinedLiteral []string `json:"joined_literal"`
	} `json:"marks"`
}

type optionsV1 struct {
	Family      string              `json:"family"`
	EventLabel  string              `json:"event_label"`
	Ties        string              `json:"ties"`
	Lambdas     []float64           `json:"lambdas"`
	PathLength  int                 `json:"path_length"`
	MinRatio    float64             `json:"min_ratio"`
	Taus        []riata.Float       `json:"taus"`
	Ridge       float64             `json:"ridge"`
	Relax       bool                `json:"relax"`
	Common      string              `json:"common"`
	Deviation   string              `json:"deviation"`
	ByGroup     map[string]string   `json:"by_group"`
	Sets        map[string][]string `json:"sets"`
	Radii       []riata.Float       `json:"radii"`
	Constrained bool                `json:"constrained"`
	Estimator   string              `json:"estimator"`
	Solver      string              `json:"solver"`
	Step        float64             `json:"step"`
	Factors     []struct {
		Match  string      `json:"match"`
		Factor riata.Float `json:"factor"`
	} `json:"factors"`
	Unpenalized     []string           `json:"unpenalized"`
	GroupWeights    map[string]float64 `json:"group_weights"`
	GroupIntercepts string             `json:"group_intercepts"`
	NoIntercept     bool               `json:"no_intercept"`
	NoStandardize   bool               `json:"no_standardize"`
	Folds           int                `json:"folds"`
	Seed            uint64             `json:"seed"`
	Score           string             `json:"score"`
	Select          string             `json:"select"`
	OuterFolds      int                `json:"outer_folds"`
	Resamples       int                `json:"resamples"`
	Threshold       float64            `json:"threshold"`
	FalseSelections float64            `json:"false_selections"`
	Tolerance       float64            `json:"tolerance"`
	MaxIterations   int                `json:"max_iterations"`
	Threads         int                `json:"threads"`
}

type groupV1 struct {
	Name     string      `json:"name"`
	Rows     int         `json:"rows"`
	Weight   float64     `json:"weight"`
	Events   int         `json:"events"`
	Error    *estimateV1 `json:"error"`
	Baseline *struct {
		Times  []float64 `json:"times"`
		Hazard []float64 `json:"hazard"`
	} `json:"baseline"`
}

type variableV1 struct {
	Name   string   `json:"name"`
	Levels []string `json:"levels"`
}

type estimateV1 struct {
	Mean float64 `json:"mean"`
	SE   float64 `json:"se"`
}

type crossValidationV1 struct {
	Score  string `json:"score"`
	Folds  int    `json:"folds"`
	Curves []struct {
		Tau         riata.Float `json:"tau"`
		Relaxation  float64     `json:"relaxation"`
		Lambdas     []float64   `json:"lambdas"`
		Mean        []float64   `json:"mean"`
		SE          []float64   `json:"se"`
		Unconverged []int       `json:"unconverged"`
	} `json:"curves"`
	Curve int        `json:"curve"`
	Index int        `json:"index"`
	Error estimateV1 `json:"error"`
	Null  float64    `json:"null"`
}

type traceV1 struct {
	Lambdas    []float64 `json:"lambdas"`
	Common     []int     `json:"common"`
	Deviations []int     `json:"deviations"`
	Lines      []struct {
		Group   string    `json:"group"`
		Feature string    `json:"feature"`
		Values  []float64 `json:"values"`
	} `json:"lines"`
}

type comparisonV1 struct {
	Score   string   `json:"score"`
	Folds   int      `json:"folds"`
	Groups  []string `json:"groups"`
	Methods []struct {
		Method     string        `json:"method"`
		Overall    estimateV1    `json:"overall"`
		Difference estimateV1    `json:"difference"`
		Groups     []*estimateV1 `json:"groups"`
	} `json:"methods"`
}

type stabilityV1 struct {
	Resamples       int         `json:"resamples"`
	Tau             riata.Float `json:"tau"`
	Threshold       float64     `json:"threshold"`
	Candidates      int         `json:"candidates"`
	Selected        float64     `json:"selected"`
	FalseSelections float64     `json:"false_selections"`
	Terms           []struct {
		Group     string  `json:"group"`
		Feature   string  `json:"feature"`
		Frequency float64 `json:"frequency"`
		Positive  float64 `json:"positive"`
		Stable    bool    `json:"stable"`
	} `json:"terms"`
}

// upgradeState reads a state of version 1.
func upgradeState(value message.Value) (*storedState, error) {
	var old stateV1
	if err := value.Decode(&old); err != nil {
		return nil, err
	}
	stored := &storedState{Groups: len(old.Groups), Means: old.Means, Scales: old.Scales, Solution: old.storedSolution}
	outline := old.outlineV1
	outline.Encoding = nil
	features := 0
	for k, v := range old.Encoding {
		stored.Variables = append(stored.Variables, v.Name)
		if v.Levels != nil {
			stored.Described = append(stored.Described, k)
			outline.Encoding = append(outline.Encoding, v)
			features += v.width()
		}
	}
	ones := slices.Repeat([]float64{1}, features)
	outline.Means, outline.Scales = ones, ones
	if len(old.Groups) == 0 {
		outline.Groups, outline.Labels = make([]groupV1, 1), standInLabels
	}
	groups := len(outline.Groups)
	var err error
	stored.Outline, err = json.Marshal(struct {
		Format  string `json:"format"`
		Version int    `json:"version"`
		outlineV1
		Solution storedSolution `json:"solution"`
	}{"riata-model", 1, outline, storedSolution{storedClass: storeClass(emptyClass(groups))}})
	return stored, err
}

// width counts the variable's features: one for each level, but one for two.
func (v *variableV1) width() int {
	if len(v.Levels) > 2 {
		return len(v.Levels)
	}
	return 1
}
