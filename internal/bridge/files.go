package bridge

import (
	"context"
	"fmt"
	"io"
	"os"
	"sync"

	"example.com/riata"
	"example.com/riata/internal/atomicfile"
	"example.com/riata/internal/report"
)

// fileRequest names a file by its absolute path, since the parent may have changed directory.
type fileRequest struct {
	source
	File string
}

// writing is held while a temporary file exists, so that exit leaves none behind.
var writing sync.Mutex

func (r *fileRequest) write(fill func(io.Writer) error) (any, error) {
	if atomicfile.IsStandardOutput(r.File) {
		return nil, fileError{fmt.Errorf("%s is the riata program's own standard output, not yours; name a file", r.File)}
	}
	writing.Lock()
	defer writing.Unlock()
	if err := atomicfile.Write(r.File, 0o666, fill); err != nil {
		return nil, fileError{err}
	}
	return nil, nil
}

func save(_ context.Context, r *fileRequest) (any, error) {
	m, err := r.model()
	if err != nil {
		return nil, err
	}
	return r.write(m.Save)
}

func writeReport(_ context.Context, r *fileRequest) (any, error) {
	models, err := r.models()
	if err != nil {
		return nil, err
	}
	return r.write(func(w io.Writer) error { return report.Write(w, models...) })
}

func load(_ context.Context, r *fileRequest) (*fitted, error) {
	file, err := os.Open(r.File)
	if err != nil {
		return nil, fileError{err}
	}
	defer file.Close()
	m, err := riata.Load(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", r.File, err)
	}
	return newFitted(m)
}

func sql(_ context.Context, r *struct {
	source
	// Table holds a table's name, after its schema's if it has one.
	Table []string
}) (string, error) {
	m, err := r.model()
	if err != nil {
		return "", err
	}
	return riata.SQL(m, r.Table...)
}
