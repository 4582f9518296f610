package bridge

import (
	"context"
	"errors"
	"fmt"
	"io"

	"example.com/riata"
	"example.com/riata/internal/bridge/message"
	"example.com/riata/internal/display"
)

// A Summarizer writes what the command line prints of a model, or of its comparison or stability.
type Summarizer func(io.Writer, *riata.Model)

type methods map[string]func(context.Context, message.Value) (any, error)

func newMethods(summary Summarizer) methods {
	return methods{
		"fit": method(fit), "path": method(fitPath), "compare": method(compare), "stability": method(stability),
		"predict": method(predict), "survival": method(survival), "explain": method(explain),
		"pick": method(pick), "attach": method(attach), "effects": method(effects), "coefficients": method(coefficients),
		"findings": method(findings), "summary": method(summary.text),
		"adapt": method(adapt), "curved": method(curved), "curve": method(curve), "trends": method(trends),
		"tidy": method(tidy), "glance": method(glance), "paper": method(paper), "forest": method(forest), "heat": method(heat),
		"cross_validated": method(crossValidated), "validate": method(validate), "residuals": method(residuals), "sql": method(sql),
		"save": method(save), "load": method(load), "report": method(writeReport),
	}
}

func method[Request, Reply any](run func(context.Context, *Request) (Reply, error)) func(context.Context, message.Value) (any, error) {
	return func(ctx context.Context, value message.Value) (any, error) {
		request := new(Request)
		if err := value.Decode(request); err != nil {
			return nil, err
		}
		return run(ctx, request)
	}
}

// reply holds a result, or a failure for the package to raise as its language would.
type reply struct {
	Result  any
	Failure *failure
}

type failure struct {
	// Kind is input, convergence or file.
	Kind, Message string
	// Settings names the roles and options that settle the matter, for the package to spell as its arguments.
	Settings []string
}

// fileError marks a failure to read or write a file.
type fileError struct{ error }

func (m methods) call(ctx context.Context, request message.Value) message.Plan {
	result, err := any(nil), fmt.Errorf("there is no method %q", request.Name)
	if run := m[request.Name]; run != nil {
		result, err = run(ctx, request)
	}
	if err == nil {
		return message.Encode("", reply{Result: result})
	}
	fault := failure{Kind: "input", Message: display.Printable(err.Error())}
	input, isInput := errors.AsType[*riata.InputError](err)
	switch {
	case errors.As(err, new(*riata.ConvergenceError)):
		fault.Kind, fault.Settings = "convergence", []string{"max_iterations", "lambdas", "tolerance"}
	case errors.As(err, new(fileError)):
		fault.Kind = "file"
	case isInput && input.Setting != "":
		fault.Settings = []string{input.Setting}
		if input.OtherSetting != "" {
			fault.Settings = append(fault.Settings, input.OtherSetting)
		}
	}
	return message.Encode("", reply{Failure: &fault})
}
