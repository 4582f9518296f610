package table

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/riata"
)

// A Stream is files that have the same columns, made ready for riata.FitStream.
type Stream struct {
	riata.Stream
	// Roles and Notes are those that File.Roles gives for the first batch, and Outcomes names the outcomes.
	Roles    riata.Roles
	Notes    []riata.Note
	Outcomes []string
	// First has the first file's name and notes, and no rows.
	First File
}

// Footprint guesses the memory that files would take as a table. It is 0 unless all can be read twice.
func Footprint(paths []string) (bytes int64) {
	if slices.ContainsFunc(paths, isFolder) {
		paths, _ = Parts(paths) // reading reports the error
	}
	for _, path := range paths {
		info, err := os.Stat(path)
		if path == "-" || err != nil || !info.Mode().IsRegular() {
			return 0
		}
		growth := int64(2)
		if slices.Contains([]string{".gz", ".zst", ".bz2", ".parquet", ".pq"}, strings.ToLower(filepath.Ext(path))) {
			growth = 8
		}
		bytes += growth * info.Size()
	}
	return bytes
}

var errPeeked = errors.New("the first batch has been seen")

// OpenStream reads the first batch of the first file, and no more. o.Kinds is replaced by what the roles need.
func OpenStream(ctx context.Context, paths []string, r riata.Roles, o Options) (*Stream, error) {
	paths, err := Parts(paths)
	if err != nil {
		return nil, err
	}
	s := &Stream{Stream: riata.Stream{Bytes: Footprint(paths)}, Roles: r}
	for _, path := range paths {
		if info, err := os.Stat(path); path == "-" || err == nil && !info.Mode().IsRegular() {
			return nil, inFile(path, faultf("save it as a file", "it can be read only once, and a stream may be read again"))
		}
	}
	var text []string
	o = o.Annotated(r)
	partitions, peeking := o.partitioningOf(ctx, paths), o
	peeking.Kinds, peeking.Progress = ForFitting(r), nil
	err = Scan(ctx, paths[0], peeking.partitioned(partitions), func(batch *File) error {
		if len(paths) > 1 {
			batch.counters = batch.countingColumns()
		}
		s.Roles, s.Notes = batch.Roles(r)
		s.First = File{Name: batch.Name, Notes: batch.Notes}
		columns := batch.Names()
		features, outcomes, err := s.Roles.Resolve(columns)
		if err != nil {
			return batch.Locate(err)
		}
		for _, k := range outcomes {
			s.Outcomes = append(s.Outcomes, columns[k])
		}
		for _, k := range features {
			if k < len(batch.Columns) && len(batch.Columns[k].Levels) > 0 {
				text = append(text, columns[k])
			}
		}
		return errPeeked
	})
	if err != nil && !errors.Is(err, errPeeked) {
		return nil, err
	}
	for i, path := range paths {
		before, err := os.Stat(path)
		if err != nil {
			return nil, inFile(path, err)
		}
		s.Shards = append(s.Shards, func(ctx context.Context, since []string, visit func(*riata.Table) error) error {
			o := o
			o.Kinds = ForFitting(s.Roles).With(Text, slices.Concat(text, since)...)
			err := Scan(ctx, path, *o.partitioned(partitions).forPart(i, len(paths)), func(batch *File) error { return batch.Locate(visit(batch.indexed())) })
			if now, _ := os.Stat(path); now != nil && (now.Size() != before.Size() || !now.ModTime().Equal(before.ModTime())) {
				return inFile(path, faultf("", "the file changed while it was being fitted"))
			}
			return err
		})
	}
	return s, nil
}

// ForFitting is ForRoles, but skips the ids where a fit has no use for them, since they are slow to gather.
func ForFitting(r riata.Roles) Kinds {
	mayName := func(grouping string) bool { return strings.Contains("/"+grouping+"/", "/"+r.ID+"/") }
	if r.IDDecidesFolds() || slices.Contains([]string{r.Fold, r.Cluster}, r.ID) || slices.ContainsFunc(append([]string{r.Group}, r.Crossed...), mayName) {
		return ForRoles(r)
	}
	return ForRoles(r).With(Skip, r.ID)
}

// Finish adds the stream's notes to a model fitted from it.
func (s *Stream) Finish(m *riata.Model) {
	others := slices.DeleteFunc(slices.Clone(m.Notes), func(note riata.Note) bool { return slices.Contains(s.Notes, note) })
	m.Notes = slices.Concat(s.Notes, others)
}
