package federate

import (
	"bytes"
	"errors"
	"io"
	"net"
	"os"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"example.com/riata/federate/internal/job"

	"example.com/riata/internal/wire"
)

func TestAnApprovalPinsItsFile(t *testing.T) {
	p := newPair(t).serveBoth()
	a := p.approval(1, p.study)
	p.must(os.WriteFile(a.Data, []byte("id,v\n3,7\n2,5\n1,2\n"), 0o600))
	_, err := p.run(p.study)
	p.want(err, "site b refused: its file has changed since its owner approved it")
	p.must(p.homes[1].Approve(p.study, a))
	p.requireWorking()
}

func TestAnApprovalPinsEveryPartOfAFolder(t *testing.T) {
	p := newPair(t).serveBoth()
	a := p.approval(1, p.study)
	a.Data = t.TempDir()
	p.must(os.WriteFile(a.Data+"/part-1.csv", []byte("id,v\n3,7\n2,5\n1,1\n"), 0o600))
	p.must(p.homes[1].Approve(p.study, a))
	p.requireWorking()
	p.must(os.WriteFile(a.Data+"/part-2.csv", []byte("id,v\n4,7\n"), 0o600))
	_, err := p.run(p.study)
	p.want(err, "site b refused: its file has changed")
}

func TestAnApprovalEnds(t *testing.T) {
	p := newPair(t).serveBoth()
	lapsed, err := p.homes[1].approval(p.study)
	p.must(err)
	lapsed.Expires = time.Now().Add(-time.Second)
	p.want(p.homes[1].Approve(p.study, lapsed), "already have expired")
	p.must(p.homes[1].store(p.study).Save(approvalName, lapsed))
	_, err = p.run(p.study)
	p.want(err, "site b refused: the owner's approval expired")

	p.must(p.homes[1].Approve(p.study, p.approval(1, p.study)))
	p.requireWorking()
	p.must(p.homes[1].Revoke(p.study))
	_, err = p.run(p.study)
	p.want(err, "site b refused: the owner has revoked")
}

// The lead starts a job and never lets it go ahead, so only the site can end it.
func TestARunningJobEndsWithItsConsentOrItsTime(t *testing.T) {
	for want, hours := range map[string]float64{"the owner has revoked": 0, "--max-hours": 1e-5} {
		p := newPair(t).serveBoth()
		a := p.approval(0, p.study)
		a.Limits.MaxHours = hours
		p.must(p.homes[0].Approve(p.study, a))
		conn, err := p.call(p.homes[2], hello{Job: "A", Kind: job.Fit, From: 2})
		p.must(err)
		lead := wire.NewMesh(t.Context(), 2, partyNames(p.study), p.study.Deadline())
		lead.Attach(0, conn)
		_, err = lead.Receive(0) // the site is ready
		p.must(err)
		if hours == 0 {
			p.must(p.homes[0].Revoke(p.study))
		}
		p.want(errors.New(p.await("failed").Detail), want)
		p.want(lead.Close(), want)
	}
}

func TestOnlyAllowedColumnsLeaveTheSite(t *testing.T) {
	p := newPair(t).serveBoth()
	a := p.approval(1, p.study)
	p.must(os.WriteFile(a.Data, []byte("id,v,u,diagnosis\n3,7,1,4\n2,5,2,9\n1,1,3,4\n"), 0o600))
	// Site a has a column u too, which would stop a study that had heard of this one.
	a.Columns = []string{"v"}
	p.must(p.homes[1].Approve(p.study, a))
	report, err := p.run(p.study)
	p.must(err)
	if report.Sites[1].Features != 1 {
		t.Errorf("site b brought %d features", report.Sites[1].Features)
	}
}

func TestAFolderThatOthersCanWriteIsRefused(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("it has no such permissions")
	}
	p := newPair(t).serveBoth()
	p.requireWorking()
	for _, folder := range []string{string(p.homes[1]), p.homes[1].Folder(p.study)} {
		p.must(os.Chmod(folder, 0o770))
		p.want(p.homes[1].Approve(p.study, p.approval(1, p.study)), "other users can write in the folder "+folder)
		_, err := p.run(p.study)
		p.want(err, "site b refused: its folder is not private")
		p.must(os.Chmod(folder, 0o700))
	}
	p.requireWorking()
}

func TestTheAuditLogIsAChain(t *testing.T) {
	p := newPair(t)
	home := p.homes[0]
	p.must(home.Approve(p.study, p.approval(0, p.study)))
	var writers sync.WaitGroup
	for k := range 8 {
		writers.Go(func() {
			if _, err := home.audit(p.study, Event{Name: "test", Detail: strings.Repeat("long ", 200*k)}); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	if lines, _, err := home.VerifyAudit(p.study); err != nil || lines != 9 {
		t.Fatalf("verified %d lines, with %v", lines, err)
	}
	path := home.store(p.study).Path(AuditFile)
	text, err := os.ReadFile(path)
	p.must(err)
	_, headless, _ := bytes.Cut(text, []byte("\n"))
	for _, altered := range [][]byte{bytes.Replace(text, []byte("approved"), []byte("accepted"), 1), headless} {
		p.must(os.WriteFile(path, altered, 0o600))
		_, _, err = home.VerifyAudit(p.study)
		p.want(err, "has been altered")
	}
}

func TestIdleStrangersAreCappedAndKeepNobodyOut(t *testing.T) {
	p := newPair(t).serveBoth()
	var idle []net.Conn
	for range maxHandshakes + 1 {
		conn, err := net.Dial("tcp", p.study.Sites[0].Address)
		p.must(err)
		defer conn.Close()
		idle = append(idle, conn)
	}
	p.must(idle[0].SetReadDeadline(time.Now().Add(p.study.Deadline() / 2)))
	if _, err := io.ReadAll(idle[0]); errors.Is(err, os.ErrDeadlineExceeded) {
		t.Error("the oldest stranger was not dropped")
	}
	p.requireWorking()
}
