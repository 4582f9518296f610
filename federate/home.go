package federate

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"example.com/riata/federate/internal/intake"
	"example.com/riata/federate/internal/job"
	"example.com/riata/federate/internal/release"
	"example.com/riata/federate/study"
	"example.com/riata/internal/wire"
)

// The files that a job leaves in Home.Folder.
const (
	// PartFile is the site's own part of the model.
	PartFile = "part.json"
	// ModelFile is the whole model, at a site that receives it.
	ModelFile = "model.json"
	// PredictionsFile is written at the site that receives predictions.
	PredictionsFile = "predictions.csv"
	// AuditFile is the audit log, with one Event on each line.
	AuditFile = "audit.log"
)

// The notes that a study may add to its model.
const (
	NoteRounded  = release.NoteRounded
	NotePathCut  = release.NotePathCut
	NoteWithheld = release.NoteWithheld
	NoteMerged   = intake.NoteMerged
)

// A Home is the folder where a party keeps its key, its ledger and, for each study, its approval, state and results.
type Home string

func (h Home) keyPath() string { return filepath.Join(string(h), "key.pem") }

// Folder returns the folder of one study.
func (h Home) Folder(s *study.Study) string {
	return filepath.Join(string(h), s.Name+"-"+s.Hash()[:16])
}

func (h Home) store(s *study.Study) job.Store { return job.Store(h.Folder(s)) }

// requirePrivate refuses a folder in which another user could replace an approval or the ledger.
func requirePrivate(folder string) error {
	info, err := os.Stat(folder)
	if err == nil && runtime.GOOS != "windows" && info.Mode().Perm()&0o022 != 0 {
		return fmt.Errorf("other users can write in the folder %s; chmod it to 700", folder)
	}
	return err
}

// MakeKey makes the party's key, unless it has one, and returns the public half.
func (h Home) MakeKey() (study.PublicKey, error) {
	if err := os.MkdirAll(string(h), 0o700); err != nil {
		return study.PublicKey{}, err
	}
	if err := requirePrivate(string(h)); err != nil {
		return study.PublicKey{}, err
	}
	// Creating it exclusively means that no key is ever replaced.
	file, err := os.OpenFile(h.keyPath(), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		err = errors.Join(writeNewKey(file), file.Sync(), file.Close())
		if err != nil {
			os.Remove(h.keyPath())
		}
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return study.PublicKey{}, err
	}
	return h.PublicKey()
}

// PublicKey returns the public half of the party's key.
func (h Home) PublicKey() (study.PublicKey, error) {
	key, err := h.key()
	if err != nil {
		return study.PublicKey{}, err
	}
	return study.Public(key), nil
}

func writeNewKey(file *os.File) error {
	_, key, err := ed25519.GenerateKey(nil)
	if err != nil {
		return err
	}
	der, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return err
	}
	return pem.Encode(file, &pem.Block{Type: "PRIVATE KEY", Bytes: der})
}

func (h Home) key() (ed25519.PrivateKey, error) {
	path := h.keyPath()
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no key in %s; make one with riata site key", h)
	}
	if err != nil {
		return nil, err
	}
	if err := requirePrivate(string(h)); err != nil {
		return nil, err
	}
	if runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0 {
		return nil, fmt.Errorf("other users can reach the key %s; chmod it to 600", path)
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if block, _ := pem.Decode(text); block != nil {
		parsed, _ := x509.ParsePKCS8PrivateKey(block.Bytes)
		if key, ok := parsed.(ed25519.PrivateKey); ok {
			return key, nil
		}
	}
	return nil, fmt.Errorf("%s is not an Ed25519 private key", path)
}

// Find returns the position in the study file of the site that has this home's key.
func (h Home) Find(s *study.Study) (int, error) {
	key, err := h.PublicKey()
	if err != nil {
		return 0, err
	}
	self := s.Holding(key)
	if self < 0 {
		return 0, fmt.Errorf("no site of the study %s has the key in %s, which is %v", s.Name, h, key)
	}
	return self, nil
}

func (h Home) identity() (wire.Identity, study.PublicKey, error) {
	key, err := h.key()
	if err != nil {
		return wire.Identity{}, study.PublicKey{}, err
	}
	id, err := wire.NewIdentity(key)
	return id, study.Public(key), err
}
