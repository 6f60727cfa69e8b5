package units

import "testing"

func TestPretty(t *testing.T) {
	for stated, want := range map[string]string{
		"K": "K", "m s-1": "m s⁻¹", "kg m**-2  s**-1": "kg m⁻² s⁻¹", "W/m^2": "W/m²", "m2/s2": "m²/s²", "kg.m-3.s-1": "kg.m⁻³.s⁻¹", "m^(-3)": "m⁻³",
		"degrees_east": "°E", "degree_N": "°N", "degC": "°C", "degrees Celsius": "°C", "degrees": "°", "degK": "degK",
		"1": "", "-": "", "none": "", "": "", "1e-3": "1e-3", "m^0.5": "m^0.5", "days since 2001-1-1": "days since 2001-1-1",
	} {
		if got := Pretty(stated); got != want {
			t.Errorf("%q is written %q, want %q", stated, got, want)
		}
	}
	if got := Label("u", "m s-1") + Label("q", "1") + After("2", "s") + After("3", ""); got != "u (m s⁻¹)q2 s3" {
		t.Errorf("the labels are %q", got)
	}
}
