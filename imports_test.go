package riata_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// layers lists the packages from the top down. A folder's own subfolders share its layer.
var layers = [][]string{
	{"bench", "cmd"},
	{"internal/cli"},
	{"internal/bridge"},
	{"internal/report"},
	{"internal/chart"},
	{"internal/batch"},
	{"federate"},
	{"internal/mpc", "internal/wire"},
	{"table"},
	{"theory"},
	{"."},
	{"internal/analysis", "internal/adapt", "internal/export"},
	{"internal/engine"},
	{"internal/validate", "internal/infer"},
	{"internal/model"},
	{"internal/spec"},
	{"internal/passes"},
	{"internal/levels"},
	{"internal/outcome"},
	{"internal/data"},
	{"internal/score"},
	{"internal/solve", "internal/dense"},
	{"penalty", "internal/family", "internal/design", "internal/moments", "internal/tune"},
	{"internal/numeric"},
	{"internal/kernel", "internal/coef", "internal/curve"},
	{"internal/atomicfile", "internal/await", "internal/display", "internal/each", "internal/hugepage", "internal/names", "internal/needs", "internal/parallel"},
}

func TestImportsPointDown(t *testing.T) {
	const module = "example.com/riata"
	place := func(path string) (layer int, folder string) {
		path = strings.TrimPrefix(strings.Replace(path, module, ".", 1), "./")
		for layer, folders := range layers {
			if k := slices.IndexFunc(folders, func(f string) bool { return path == f || strings.HasPrefix(path, f+"/") }); k >= 0 {
				return layer, folders[k]
			}
		}
		t.Fatalf("%s is in no layer", path)
		return 0, ""
	}
	rootLayer, _ := place(module)
	listing := must(exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...").Output())
	for line := range strings.Lines(string(listing)) {
		paths := strings.Fields(line)
		layer, folder := place(paths[0])
		for _, imported := range paths[1:] {
			if layer >= rootLayer && layer <= rootLayer+6 && slices.Contains([]string{"os", "net", "log", "log/slog"}, imported) {
				t.Errorf("package riata has no files, network or logging, but %s imports %s", paths[0], imported)
			}
			if !strings.HasPrefix(imported, module) {
				continue
			}
			if below, other := place(imported); below <= layer && other != folder {
				t.Errorf("%s imports %s, which is not below it", paths[0], imported)
			}
		}
	}
}
