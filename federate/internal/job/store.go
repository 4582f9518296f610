package job

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"github.com/gofrs/flock"

	"example.com/riata/internal/atomicfile"
)

// stateVersion is the version of a file in a Store. Version 1 kept a ledger for each study. Its other files
// read as those of version 2.
const stateVersion = 2

// NewestState is the version of a ledger that records a hidden join, which a reader of version 2 would take for an exact one.
const NewestState = 3

// A Store is a folder that holds lasting state, of one study or of the whole site, as private JSON files.
type Store string

type stored[T any] struct {
	Version int `json:"riata_site_state"`
	Value   T   `json:"value"`
}

// Path returns the path of a file in the store.
func (s Store) Path(file string) string { return filepath.Join(string(s), file) }

// Save replaces a named value, atomically and durably.
func (s Store) Save(name string, value any) error { return s.SaveAs(stateVersion, name, value) }

// SaveAs is Save under a given version.
func (s Store) SaveAs(version int, name string, value any) error {
	text, err := json.Marshal(stored[any]{version, value})
	if err != nil {
		return err
	}
	if err := atomicfile.WriteBytes(s.Path(name+".json"), 0o600, append(text, '\n')); err != nil {
		return err
	}
	return s.Sync()
}

// Sync makes the folder's list of files durable. Without it, a power cut could undo a rename.
func (s Store) Sync() error {
	if runtime.GOOS == "windows" { // it cannot sync a folder
		return nil
	}
	folder, err := os.Open(string(s))
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}

// Locked does some work while no other process or goroutine does any in this store.
func (s Store) Locked(work func() error) error {
	lock := flock.New(s.Path("lock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	return work()
}

// Load reads a named value, and reports whether there was one. A damaged file is an error, so that
// damage cannot reset a quota.
func (s Store) Load(name string, value any) (bool, error) {
	path := s.Path(name + ".json")
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	var file stored[json.RawMessage]
	err = json.Unmarshal(text, &file)
	if file.Version > NewestState {
		return false, fmt.Errorf("%s has version %d, and this riata reads up to version %d; upgrade riata", path, file.Version, NewestState)
	}
	if err != nil || json.Unmarshal(file.Value, value) != nil {
		return false, fmt.Errorf("%s is damaged", path)
	}
	return true, nil
}
