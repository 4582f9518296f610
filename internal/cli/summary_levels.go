package cli

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"example.com/riata"
	"example.com/riata/internal/display"
	"example.com/riata/internal/report"
)

// printLevels says how much each grouping's random levels vary, and names the groups that lie furthest out.
func printLevels(w io.Writer, m *riata.Model, top int) {
	printGrouping(w, m, "Group levels", m.Levels, groupsOf(m, 0), top)
	for k, grouping := range m.Groupings {
		printGrouping(w, m, "Levels of "+display.Shorten(grouping.Column), grouping.Levels, groupsOf(m, k), top)
	}
}

func printGrouping(w io.Writer, m *riata.Model, title string, levels *riata.Levels, all []int, top int) {
	if levels == nil {
		return
	}
	linef(w, "")
	if levels.Rho == 0 {
		linef(w, "%s: all the same, given the features (rho 0)", title)
		return
	}
	linef(w, "%s, given the features: %s", title, describeLevels(m, levels))
	if m.Classes != nil { // a group has a level for each class, which coef lists
		return
	}
	groups := slices.DeleteFunc(report.StandingOut(m), func(g int) bool { return g < all[0] || g > all[len(all)-1] })
	heading := ""
	switch {
	case levels.Variance == 0: // there are no standard errors to judge by
	case len(groups) == 0:
		linef(w, "No group is more than %d standard errors from the common level", report.StandsOut)
		return
	default:
		heading = "SE"
		linef(w, "More than %d standard errors from the common level: %s of %s%s", report.StandsOut, display.Thousands(len(groups)),
			display.Counted(len(all), "group"), shown(top, len(groups), "furthest"))
	}
	list := newGrid("lrrr", "group", "rows", "level", heading)
	for _, g := range groups[:min(top, len(groups))] {
		group, se := m.Groups[g], ""
		if group.LevelSE > 0 {
			se = display.Rounded(group.LevelSE, 2)
		}
		list.add(display.Shorten(group.Name), display.Thousands(group.Rows), display.Signed(m.Level(g)), se)
	}
	list.print(w)
}

func describeLevels(m *riata.Model, l *riata.Levels) string {
	family := m.Family.Family()
	rho, sd := "rho "+display.Rounded(l.Rho, 3), display.Rounded(math.Sqrt(l.Variance), 3)
	switch {
	case l.Variance == 0:
		return rho + ", their variance over the noise's"
	case family.Squared && m.Blend != nil: // a blend explains some of what the lasso takes for noise
		return fmt.Sprintf("SD %s (%s)", sd, rho)
	case family.Squared:
		return fmt.Sprintf("SD %s, against %s for the noise (%s)", sd, display.Rounded(math.Sqrt(l.Noise), 3), rho)
	}
	return fmt.Sprintf("SD %s in log %s (%s)", sd, strings.TrimSuffix(m.RatioName(), " ratio"), rho)
}
