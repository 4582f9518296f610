package study

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"
)

func golden(t testing.TB) string {
	text, err := os.ReadFile("testdata/study-1.json")
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(text), "\r", "")
}

func TestVersionOneStaysReadable(t *testing.T) {
	text := []byte(golden(t))
	s, err := Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	if s.Hash() != fmt.Sprintf("%x", sha256.Sum256(text)) || s.Protocol != Private || s.Deadline() != 30*time.Second ||
		!s.Sites[2].Helper || !s.ReceivesModel(s.Lead) || s.ReceivesModel(s.Sites[1].Key) {
		t.Errorf("read %+v", s)
	}
	// The file names no treatment of the groups' intercepts, and so means the default of its day.
	again, err := s.Marshal()
	named := regexp.MustCompile(`,\s*"group_intercepts": "shrunk"`)
	if err != nil || !named.Match(again) || !bytes.Equal(named.ReplaceAll(again, nil), text) {
		t.Errorf("wrote it back with the error %v as\n%s", err, again)
	}
}

func TestAStudyIsPrivateUnlessItSaysOtherwise(t *testing.T) {
	s, err := Parse([]byte("\uFEFF" + strings.Replace(golden(t), `"protocol": "private",`, "", 1)))
	if err != nil || s.Protocol != Private {
		t.Fatalf("got %+v and %v", s, err)
	}
}

func TestABadStudyFileIsRefusedByName(t *testing.T) {
	s, _ := Parse([]byte(golden(t)))
	for _, c := range [][3]string{
		{`"riata_study": 1`, `"riata_study": 3, "novelty": 1`, "has version 3, and this riata reads up to version 2"},
		{`"riata_study": 1,`, "", "not a study file"},
		{`"split"`, `"splat"`, `unknown field "splat"`},
		{`"columns"`, `"diagonal"`, "neither columns nor rows"},
		{`"private"`, `"secret"`, "neither private nor open"},
		{`"private"`, `"open"`, "only a private study of two sites has a helper"},
		{`"name": "heart"`, `"name": "../heart"`, "must be 1 to 48 letters"},
		{`"name": "south"`, `"name": "north"`, "two sites are named north"},
		{`"name": "south"`, `"name": "lead"`, "stands for the lead"},
		{s.Sites[1].Key.String(), s.Sites[0].Key.String(), "north and south have the same key"},
		{s.Sites[1].Key.String(), "ed25519:AAAA", "a public key is"},
		{"south.example:7400", "south.example", "not HOST:PORT"},
		{`"predictions": "south"`, `"predictions": "broker"`, "not a site with data"},
		{`"id": "patient"`, `"id": ""`, "needs an id column"},
		{`"folds": 5`, `"folds": 1`, "at least 2 folds"},
		{`"id": "patient"`, `"id": "patient", "entry": "start"`, "delayed entry"},
		{`"deadline_seconds": 30`, `"deadline_seconds": -1`, "deadline"},
		// Readers take the last of two keys, and a person the first.
		{`"min_overlap"`, `"Results": {"model": ["south"]}, "min_overlap"`, `"Results" twice`},
	} {
		if _, err := Parse([]byte(strings.Replace(golden(t), c[0], c[1], 1))); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("with %s: got %v, want %q", c[1], err, c[2])
		}
	}
	s.Sites = s.Sites[:2]
	if _, err := s.Marshal(); err == nil || !strings.Contains(err.Error(), "add a helper") {
		t.Errorf("two private sites alone: got %v", err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(golden(f)))
	f.Fuzz(func(t *testing.T, text []byte) {
		if s, err := Parse(text); err == nil {
			if _, err := s.Marshal(); err != nil {
				t.Fatalf("a study that parsed does not marshal: %v", err)
			}
		}
	})
}

func TestVersionTwoStaysReadable(t *testing.T) {
	text, err := os.ReadFile("testdata/study-2.json")
	if err != nil {
		t.Fatal(err)
	}
	s, err := Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	if !s.HidesMatches() || s.Relay.Address != "relay.example:443" || s.Sites[0].Address != "" || !s.Sites[2].Helper {
		t.Errorf("read %+v", s)
	}
}
