package cli

import (
	"slices"

	"github.com/alecthomas/kong"
)

// A command's flags are a struct with the method Run(*env) error, in a file of its own.
type command struct {
	name  string
	flags any
	// help is empty for a command that people do not run.
	help string
}

// commands lists every command in the order of the help.
func commands() []command {
	return []command{
		{"demo", &demoCmd{}, "Run the whole job on simulated data."},
		{"fit", &fitCmd{}, "Find the effects that all groups share, and where each group deviates."},
		{"predict", &predictCmd{}, "Predict new rows from a model, as CSV."},
		{"adapt", &adaptCmd{}, "Add new groups to a model from their own rows, without the training data."},
		{"coef", &coefCmd{}, "List a model's coefficients, or a table of its effects for a paper, as CSV."},
		{"export", &exportCmd{}, "Write a model as a SQL query that predicts a database's table."},
		{"validate", &validateCmd{}, "Score a model on other rows: discrimination and calibration, overall and by group."},
		{"compare", &compareCmd{}, "Test whether sharing beats one pooled fit and a separate fit for each group."},
		{"stability", &stabilityCmd{}, "Measure how often each effect is selected from half of the rows."},
		{"report", &reportCmd{}, "Write a model's findings as one HTML file."},
		{"batch", &batchCmd{}, "Split many outcomes, resamples or files into tasks, for local cores or Slurm."},
		{"simulate", &simulateCmd{}, "Write a simulated table whose truth is known."},
		{"sample-size", &sampleSizeCmd{}, "Work out how many rows a study needs, from the theory."},
		{"reproduce", &reproduceCmd{}, "Rerun the experiments of the data enrichment paper, as SVG and CSV."},
		{"site", &siteCmd{}, "Take part in a study across organisations: make a key, approve, serve."},
		{"study", &studyCmd{}, "Lead a study across organisations, or rehearse one on this machine."},
		{"relay", &relayCmd{}, "Forward a study's encrypted connections, so that no site needs an open port."},
		{"bridge", &bridgeCmd{}, ""},
	}
}

type globalFlags struct {
	Version kong.VersionFlag `help:"Print the version."`
}

// grammar gives the parser the one command that word names, since building them all takes longer than a
// small fit. For any other word it gives them all.
func grammar(word string) []kong.Option {
	wanted := commands()
	if k := slices.IndexFunc(wanted, func(c command) bool { return c.name == word }); k >= 0 {
		wanted = wanted[k : k+1]
	}
	options := make([]kong.Option, len(wanted))
	for k, c := range wanted {
		var tags []string
		if c.help == "" {
			tags = []string{`hidden:""`}
		}
		options[k] = kong.DynamicCommand(c.name, c.help, "", c.flags, tags...)
	}
	return options
}
