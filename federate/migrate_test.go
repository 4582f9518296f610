package federate

import (
	"bytes"
	"encoding/json"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/riata"
	"example.com/riata/federate/study"
)

// upgraded is three sites whose folders hold what version 1 left after one fit, of a quota of two. The study file is
// new, since it has the keys and the ports, so the folders take its hash.
type upgraded struct {
	*pair
	files []string
}

func newUpgraded(t *testing.T) upgraded {
	u := upgraded{pair: &pair{T: t, events: make(chan Event, 1000)}}
	s := study.Study{Name: "trial", Roles: riata.Roles{ID: "id", Outcomes: []string{"y"}}, Options: riata.Options{Lambdas: []float64{0.02}}}
	for _, name := range []string{"north", "south", "east"} {
		home, key := newHome(t)
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		u.must(err)
		t.Cleanup(func() { listener.Close() })
		u.homes, u.listeners = append(u.homes, home), append(u.listeners, listener)
		s.Sites = append(s.Sites, study.Site{Name: name, Address: listener.Addr().String(), Key: key})
		u.files = append(u.files, filepath.Join(t.TempDir(), name+".csv"))
	}
	s.Lead = s.Sites[2].Key
	u.study = u.reissue(s)
	for k, site := range s.Sites {
		u.write(k, 100)
		u.must(os.CopyFS(u.homes[k].Folder(u.study), os.DirFS("testdata/site-1/"+site.Name)))
		u.must(os.Chmod(u.homes[k].Folder(u.study), 0o700))
		var old study.Approval
		_, err := u.homes[k].store(u.study).Load(approvalName, &old)
		u.must(err)
		path := u.homes[k].store(u.study).Path("approval.json")
		text, err := os.ReadFile(path)
		u.must(err)
		file, _ := json.Marshal(u.files[k])
		text = bytes.Replace(text, []byte(`"`+old.Data+`"`), file, 1)
		u.must(os.WriteFile(path, bytes.Replace(text, []byte(old.Hash), []byte(u.study.Hash()), 1), 0o600))
	}
	return u
}

// write gives a site its columns of the first so many rows.
func (u upgraded) write(site, rows int) {
	text, err := os.ReadFile("testdata/three_sites.csv")
	u.must(err)
	var lines []string
	for _, line := range strings.Fields(string(text))[:1+rows] {
		cells, cuts := strings.Split(line, ","), []int{1, 4, 5, 7}
		lines = append(lines, strings.Join(slices.Concat(cells[:1], cells[cuts[site]:cuts[site+1]]), ","))
	}
	u.must(os.WriteFile(u.files[site], []byte(strings.Join(lines, "\n")), 0o600))
}

func TestAStudyOfVersionOneGoesOnWithItsQuota(t *testing.T) {
	u := newUpgraded(t)
	for site := range u.homes {
		u.start(site, u.study)
	}
	report, err := u.run(u.study)
	u.must(err)
	if report.Rows != 100 || report.Rematched {
		t.Errorf("the run reported %+v", report)
	}
	_, err = u.run(u.study)
	u.want(err, "site south refused: the study has had its 2 fits")
	_, _, err = u.homes[1].VerifyAudit(u.study)
	u.must(err)
}

func TestThePeopleOfVersionOneAreInTheLedger(t *testing.T) {
	for _, fileChanged := range []bool{false, true} {
		u := newUpgraded(t)
		if fileChanged {
			u.write(1, 99)
		}
		second := *u.study
		second.Name = "second"
		s := u.reissue(second)
		found, err := u.homes[1].Inspect(t.Context(), s, study.Approval{Data: u.files[1]})
		u.must(err)
		if e := found.Earlier; len(e) != 1 || e[0].Name != "trial" || e[0].People != 100 || e[0].Untraced != fileChanged {
			t.Errorf("the earlier studies are %+v", e)
		}
		// North drops a person, and has no memory of the first study.
		u.write(0, 99)
		for site, home := range u.homes {
			if site != 1 {
				u.must(os.RemoveAll(home.Folder(u.study)))
			}
			u.must(home.Approve(s, study.Approval{Hash: s.Hash(), Data: u.files[site]}))
			u.start(site, s)
		}
		_, err = u.run(s)
		u.want(err, "site south refused")
		u.want(err, "--min-difference")
	}
}
