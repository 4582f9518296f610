// Package study holds what the organisations in a study agree on and keep: the study file, each
// party's key, and each owner's approval.
package study

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"example.com/riata"
	"example.com/riata/internal/spec"
)

// Version is the version of the study file's format. Version 2 added the relay, and the hidden matching.
const Version = 2

// LeadName stands for the lead wherever a study names a party.
const LeadName = "lead"

// Split says how the joined table is divided among the sites.
type Split string

// The splits.
const (
	Columns Split = "columns" // different columns of the same people
	Rows    Split = "rows"    // the same columns, and whole groups of rows
)

// Protocol names a way to fit across sites.
type Protocol string

// The protocols.
const (
	Private Protocol = "private" // secret shares: no row is revealed
	Open    Protocol = "open"    // row-level values cross the network, if every owner allows it
)

// Matching says what the sites of a column split learn of who is in the study.
type Matching string

// The kinds of matching.
const (
	Hidden   Matching = "hidden"   // how many
	Revealed Matching = "revealed" // which of its own people; and the first site, which of them each other site has
)

// A Study is the file that the lead writes and every owner approves.
type Study struct {
	Version int    `json:"riata_study"`
	Name    string `json:"name"`
	// Lead is the key that may start jobs. It may also be one site's key.
	Lead  PublicKey `json:"lead"`
	Sites []Site    `json:"sites"`
	// Relay, if set, carries every connection, and the sites then have no addresses.
	Relay *Relay `json:"relay,omitempty"`

	// Split defaults to Columns, and Protocol to Private.
	Split    Split    `json:"split"`
	Protocol Protocol `json:"protocol"`
	// Matching defaults to Hidden in a private column split. In any other study, and in version 1, it is Revealed.
	Matching Matching `json:"matching,omitempty"`
	// Roles and Options mean what they do for riata.Fit on the joined table.
	Roles   riata.Roles   `json:"roles"`
	Options riata.Options `json:"options"`
	Results Results       `json:"results"`

	// MinOverlap is the fewest matched rows that a column split accepts: 20.
	MinOverlap int `json:"min_overlap"`
	// DeadlineSeconds is how long a party may be silent or cut off before the others stop: 60.
	DeadlineSeconds float64 `json:"deadline_seconds"`

	hash string
}

// A Site is one organisation's server.
type Site struct {
	Name    string    `json:"name"`
	Address string    `json:"address,omitempty"`
	Key     PublicKey `json:"key"`
	// Helper marks a party that holds no data, and only computes for the private protocol.
	Helper bool `json:"helper,omitempty"`
}

// A Relay is a server that every party calls, so that none needs an open port. It cannot read what it forwards.
type Relay struct {
	Address string    `json:"address"`
	Key     PublicKey `json:"key"`
}

// Results says who receives what. Each site always keeps its own part of the model.
type Results struct {
	// Model names those who receive the whole model: sites, or LeadName.
	Model []string `json:"model"`
	// Predictions names the one site that receives predictions. If it is empty, none are made.
	Predictions string `json:"predictions,omitempty"`
}

// Read reads and checks a study file.
func Read(path string) (*Study, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	s, err := Parse(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return s, nil
}

// Parse checks the text of a study file, and fills in its defaults.
func Parse(text []byte) (*Study, error) {
	sum := sha256.Sum256(text)
	s := &Study{hash: hex.EncodeToString(sum[:])}
	text = bytes.TrimPrefix(text, []byte("\uFEFF"))
	var head struct {
		Version int `json:"riata_study"`
	}
	switch err := json.Unmarshal(text, &head); {
	case err != nil:
		return nil, fmt.Errorf("not a study file: %w", err)
	case head.Version < 1:
		return nil, errors.New(`not a study file: it has no "riata_study" version`)
	case head.Version > Version:
		return nil, fmt.Errorf("the study file has version %d, and this riata reads up to version %d; upgrade riata", head.Version, Version)
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(s); err != nil {
		return nil, fmt.Errorf("not a study file: %w", err)
	}
	if key := repeatedKey(json.NewDecoder(bytes.NewReader(text)), false); key != "" {
		return nil, fmt.Errorf("the study file has %q twice", key)
	}
	s.Options = spec.OfVersion1(s.Options)
	s.fillDefaults()
	if err := s.validate(); err != nil {
		return nil, err
	}
	return s, nil
}

// Marshal returns the text of the study file, with every default written out for its readers.
func (s Study) Marshal() ([]byte, error) {
	s.fillDefaults()
	if err := s.validate(); err != nil {
		return nil, err
	}
	text, err := json.MarshalIndent(s, "", "  ")
	return append(text, '\n'), err
}

// Hash is the SHA-256 of the text that the study was parsed from, in hexadecimal.
func (s *Study) Hash() string { return s.hash }

// Deadline is how long a party may be silent.
func (s *Study) Deadline() time.Duration {
	return time.Duration(s.DeadlineSeconds * float64(time.Second))
}

// HidesMatches reports whether the study's matching is Hidden.
func (s *Study) HidesMatches() bool { return s.Matching == Hidden }

// RevealsMatches reports whether the study matches rows, and tells each site which of its own are in the joined table.
func (s *Study) RevealsMatches() bool { return s.Split == Columns && !s.HidesMatches() }

// Index returns the position of the site with this name, or -1.
func (s *Study) Index(name string) int {
	return slices.IndexFunc(s.Sites, func(site Site) bool { return site.Name == name })
}

// Holding returns the position of the site with this key, or -1.
func (s *Study) Holding(key PublicKey) int {
	return slices.IndexFunc(s.Sites, func(site Site) bool { return site.Key == key })
}

// DataSites returns the positions of the sites that hold data.
func (s *Study) DataSites() []int {
	var sites []int
	for i, site := range s.Sites {
		if !site.Helper {
			sites = append(sites, i)
		}
	}
	return sites
}

// ReceivesModel reports whether the whole model goes to the holder of a key.
func (s *Study) ReceivesModel(key PublicKey) bool {
	return slices.ContainsFunc(s.Results.Model, func(name string) bool {
		if name == LeadName {
			return key == s.Lead
		}
		return key == s.Sites[s.Index(name)].Key
	})
}
