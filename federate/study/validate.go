package study

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"unicode"
)

// MaxSites is the most sites with data that a study may have.
const MaxSites = 10

// plainName reports whether a name is safe in a terminal, a log and a file name.
func plainName(name string) bool {
	runes := []rune(name)
	for i, r := range runes {
		if !unicode.IsLetter(r) && !unicode.IsNumber(r) && (i == 0 || !strings.ContainsRune("._-", r)) {
			return false
		}
	}
	return len(runes) >= 1 && len(runes) <= 48
}

func (s *Study) fillDefaults() {
	s.Version = cmp.Or(s.Version, Version)
	s.Split = cmp.Or(s.Split, Columns)
	s.Protocol = cmp.Or(s.Protocol, Private)
	if s.Version > 1 && s.Split == Columns && s.Protocol == Private {
		s.Matching = cmp.Or(s.Matching, Hidden)
	}
	s.Options.GroupIntercepts = s.Options.WithDefaults().GroupIntercepts
	s.MinOverlap = cmp.Or(s.MinOverlap, 20)
	s.DeadlineSeconds = cmp.Or(s.DeadlineSeconds, 60)
	if s.Results.Model == nil {
		s.Results.Model = []string{}
	}
}

func (s *Study) validate() error {
	switch {
	case !plainName(s.Name):
		return badName("the study's", s.Name)
	case s.Lead == PublicKey{}:
		return errors.New("the study has no lead's key")
	case s.Split != Columns && s.Split != Rows:
		return fmt.Errorf("the split %q is neither columns nor rows", s.Split)
	case s.Protocol != Private && s.Protocol != Open:
		return fmt.Errorf("the protocol %q is neither private nor open", s.Protocol)
	case !slices.Contains([]Matching{"", Hidden, Revealed}, s.Matching):
		return fmt.Errorf("the matching %q is neither hidden nor revealed", s.Matching)
	case s.HidesMatches() && (s.Protocol != Private || s.Split != Columns):
		return errors.New("only a private column split can hide who matched")
	case s.MinOverlap < 1:
		return errors.New("min_overlap must be at least 1")
	case s.DeadlineSeconds < 0.1 || s.DeadlineSeconds > 3600:
		return errors.New("the deadline must be between 0.1 and 3600 seconds")
	}
	return cmp.Or(s.validateSites(), s.validateRelay(), s.validateCount(), s.validateResults(), s.validateModel())
}

func badName(whose, name string) error {
	return fmt.Errorf("%s name %q must be 1 to 48 letters, digits, dots, dashes or underscores", whose, name)
}

func (s *Study) validateSites() error {
	for i, site := range s.Sites {
		switch {
		case !plainName(site.Name):
			return badName("a site's", site.Name)
		case site.Name == LeadName:
			return fmt.Errorf("no site may be named %q, which stands for the lead", LeadName)
		case s.Index(site.Name) != i:
			return fmt.Errorf("two sites are named %s", site.Name)
		case site.Key == PublicKey{}:
			return fmt.Errorf("site %s has no key", site.Name)
		case s.Holding(site.Key) != i:
			return fmt.Errorf("sites %s and %s have the same key; each must make its own", s.Sites[s.Holding(site.Key)].Name, site.Name)
		case s.Relay != nil && site.Address != "":
			return fmt.Errorf("site %s has an address, but the study has a relay, and its sites listen on no port", site.Name)
		case s.Relay == nil && site.Address == "":
			return fmt.Errorf("site %s needs an address, as HOST:PORT, unless the study has a relay", site.Name)
		case s.Relay == nil && !isAddress(site.Address):
			return fmt.Errorf("site %s has the address %q, which is not HOST:PORT", site.Name, site.Address)
		}
	}
	return nil
}

func isAddress(text string) bool {
	_, _, err := net.SplitHostPort(text)
	return err == nil && !strings.ContainsFunc(text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
}

func (s *Study) validateRelay() error {
	switch {
	case s.Relay == nil:
	case !isAddress(s.Relay.Address):
		return fmt.Errorf("the relay has the address %q, which is not HOST:PORT", s.Relay.Address)
	case s.Relay.Key == PublicKey{}:
		return errors.New("the relay has no key")
	}
	return nil
}

func (s *Study) validateCount() error {
	holders := len(s.DataSites())
	helpers := len(s.Sites) - holders
	switch {
	case holders < 2 || holders > MaxSites:
		return fmt.Errorf("a study needs 2 to %d sites with data, and this has %d", MaxSites, holders)
	case s.Protocol == Private && len(s.Sites) < 3:
		return errors.New("the private protocol needs three parties; with two sites, add a helper that holds no data")
	case helpers > 0 && (s.Protocol == Open || len(s.Sites) > 3):
		return errors.New("only a private study of two sites has a helper, and it has one")
	}
	return nil
}

func (s *Study) validateResults() error {
	for i, name := range s.Results.Model {
		if name != LeadName && s.Index(name) < 0 {
			return fmt.Errorf("the model goes to %q, which is neither a site nor %q", name, LeadName)
		}
		if slices.Index(s.Results.Model, name) != i {
			return fmt.Errorf("the model goes to %s twice", name)
		}
	}
	switch to := s.Results.Predictions; {
	case to == "":
	case s.Split == Rows:
		return errors.New("a row split needs no joint prediction: each site runs riata predict on its own part of the model")
	case !slices.Contains(s.DataSites(), s.Index(to)):
		return fmt.Errorf("predictions go to %q, which is not a site with data; only such a site knows whose they are", to)
	}
	return nil
}

func (s *Study) validateModel() error {
	switch {
	case len(s.Roles.Outcomes) != 1:
		return errors.New("a study needs exactly one outcome column")
	case s.Roles.ID == "" && s.Split == Columns:
		return errors.New("a column split needs an id column to match rows by")
	case s.Roles.Entry != "":
		return errors.New("no protocol fits a cox model with delayed entry across sites")
	}
	return s.Options.Validate()
}

// repeatedKey returns a key that some object in the next valid JSON value has twice. The decoder would obey the
// last of them, and an owner who reads the file may stop at the first. Case matters only among labels.
func repeatedKey(d *json.Decoder, labels bool) string {
	opening, _ := d.Token()
	if _, nested := opening.(json.Delim); !nested {
		return ""
	}
	seen := map[string]bool{}
	for d.More() {
		var field string
		if opening == json.Delim('{') {
			token, _ := d.Token()
			key, _ := token.(string)
			field = key
			if !labels {
				field = strings.ToLower(strings.ToUpper(key))
			}
			if seen[field] {
				return key
			}
			seen[field] = true
		}
		if key := repeatedKey(d, field == "group_weights"); key != "" {
			return key
		}
	}
	_, _ = d.Token()
	return ""
}
