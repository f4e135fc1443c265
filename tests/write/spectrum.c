#include "io/spectrum/spectrum.h"
#include "tests/support.h"
#include "tests/write/folder.h"

#include <math.h>
#include <stdio.h>

static const Cube cube = {.bands = 4, .wavelengths = (const double[]){400, 500, 650, 1000}};
static const int64_t all_bands[] = {0, 1, 2, 3};
static const bool all_needed[] = {true, true, true, true};

static void expect(const char *text, const Cube *of, const int64_t *bands, const bool *needed, int64_t count,
                   const double *want)
{
    write_text("target.txt", text);
    double got[4];
    Error error = {0};
    if (!spectrum_read((WantedBands){"target.txt", of, bands, needed, count, .of_gas = false}, got, &error))
        fail_msg("%s\n%s", error.text, text);
    for (int64_t i = 0; i < count; i++)
        if (isnan(want[i]) ? !isnan(got[i]) : !(fabs(got[i] - want[i]) <= 1e-13))
            fail_msg("value %d is %.17g, not %g, in\n%s", (int)i, got[i], want[i], text);
}

static void every_spelling_gives_the_same_values(void **state)
{
    (void)state;
    static const char *const texts[] = {
        "0.25\n0.5\n2\n-1.5",
        "\357\273\2770.25\r\n0.5\r\n2\r\n-1.5\r\n\r\n",
        "0.25\r.5\r2e0\r-1.5\r",
        "0.25 0.5  2 -1.5\n",
        "0.25, 0.5, 2, -1.5,\n",
        "0,25;0,5;2;-1,5\n",
        "kaolinite,0.25,0.5,2,-1.5\n",
        "Reflectance\n0,25\n0,5\n2\n-1,5\n",
        "0,25\n0,50\n2,00\n-1,50\n",
        "\"0,25\"\n\"0,5\"\n2\n\"-1,5\"\n",
        "splib07a Record=4021: Kaolinite CM9  BECKb AREF\n 2.5000000e-001\n 5.0000000e-001\n 2.0\n-1.5\n",
        "# made on 2024-01-05\n0.25 # first\n\n% note\n0.5\n; note\n2\n// note\n-1.5\n",
        "400,0.25\n500,0.5\n650,2\n1000,-1.5\n",
        "My target,\n,\nwavelength (nm),value\n400,0.25\n500,0.5\n650,2\n1000,-1.5\n,\n",
        ",400,0.25,,\n,500,0.5,,\n,650,2,,\n,1000,-1.5,,\n",
        "\"nm\",\"value\"\n\"400\",\"0.25\"\n\"500\",\"0.5\"\n\"650\",\"2\"\n\"1000\",\"-1.5\"\n",
        "400,\"0,25\"\n500,\"0,5\"\n650,2\n1000,\"-1,5\"\n",
        "sep=;\nWellenl\xe4nge;Wert\n400;0,25\n500;0,5\n650;2\n1000;-1,5\n",
        "0,4\t0,25\n0,5\t0,5\n0,65\t2\n1\t-1,5\n",
        "400,0  0,25\n500,0  0,5\n650,0   2,0\n1000,0  -1,5\n",
        ("/*** Spectra Vista SIG Data ***/\nname= a.sig\ntemp= 31.2, 8.1, -5.0, 31.3\ndata= \n"
         "400.0  80.0  20.0  25.00\n500.0  60.0  30.0  50.00\n650.0  5.0  10.0  200.00\n1000.0  2.0  -3.0  "
         "-150\n"),
        "0,4 0,25\n0,5 0,5\n0,65 2\n1 -1,5\n",
        ("ENVI ASCII Plot File [Mon Jan 01 2024]\nColumn 1: Wavelength\nColumn 2: X:5 Y:9~~1\n"
         "  0.400000  0.250000\n  0.500000  0.500000\n  0.650000  2.000000\n  1.000000  -1.500000\n"),
        "1000\t-1.5\n650\t2\n500\t0.5\n400\t0.25\n",
        "650 2\n400 0.25\n1000 -1.5\n500 0.5\n",
        "nm,400,500,650,1000\ntarget,0.25,0.5,2,-1.5\n",
        "1 0.25\n2 0.5\n3 2\n4 -1.5\n",
        ",value\n0,0.25\n1,0.5\n2,2\n3,-1.5\n",
        "400\t\t0.25\n500\t\t0.5\n650\t\t2\n1000\t-1.5\t\n",
        // Three or more columns, and columns of text.
        "001 400 0.25\n002 500 0.5\n003 650 2\n004 1000 -1.5\n",
        "reflectance,wavelength\n0.25,400\n0.5,500\n2,650\n-1.5,1000\n",
        "Band;FWHM (nm);Center (nm);soil\n5;9;400;0,25\n6;9;500;0,5\n7;8;650;2\n9;8;1000;-1,5\n",
        "\"\",\"wl\",\"soil\"\n\"1\",400,0.25\n\"2\",500,0.5\n\"3\",650,2\n\"4\",1000,-1.5\n",
        "# wavelength soil std\n400 0.25 0.1\n500 0.5 0.1\n650 2 0.1\n1000 -1.5 0.1\n",
        "wavelength\tsd\tsoil\n400\t\t0.25\n500\t1\t0.5\n650\t1\t2\n1000\t\t-1.5\n",
        "wavelength,reflectance,count\n400,0.25,7\n500,0.5,7\n650,2,7\n1000,-1.5,7\n",
        "band,nm,soil\nB1,400,0.25\nB2,500,0.5\nB3,650,2\nB4,1000,-1.5\n",
        "nm,soil,note\n400,0.25,noisy\n500,0.5,\n650,2,\n1000,-1.5,noisy\n",
        ("3-columns of data:\n  wavelength    reflectance    standard deviation\n\n---------\nAlunite GDS84 "
         "AREF\n"
         " -1.23e34 ******** 0.0\n 0.3 -1.23e34 0.0\n 0.4 0.25 0.0\n 0.5 0.5 0.0\n 0.65 2 0.0\n 1.0 -1.5 "
         "0.0\n"),
        // Wavelengths in the titles, and band numbers there.
        "\"\",\"X1000\",\"X400\",\"X650\",\"X500\"\n\"1\",-1.5,0.25,2,0.5\n",
        "\"X1000\" \"X650\" \"X500\" \"X400\"\n\"7\" -1.5 2 0.5 0.25\n",
        "X1000 X650 X500 X400\nsoil -1.5 2 0.5 0.25\n",
        "x1_0,x0_65,x0_5,x0_4\n-1.5,2,0.5,0.25\n",
        "id,1000,650,500,400,pH2\n3,-1.5,2,0.5,0.25,7\n",
        "B1_1000nm;B2_650nm;B3_500nm;B4_400nm\n-1,5;2;0,5;0,25\n",
        "band,soil,std\nX1000,-1.5,1\nX650,2,1\nX500,0.5,1\nX400,0.25,1\n",
        "X1,X2,X3,X4\n0.25,0.5,2,-1.5\n",
        "B2,B3,B4,B8\n0.25,0.5,2,-1.5\n",
        // Angstroms.
        "Wavelength (\303\205),soil\n4000,0.25\n5000,0.5\n6500,2\n10000,-1.5\n",
        "angstrom,soil\n4000,0.25\n5000,0.5\n6500,2\n10000,-1.5\n",
        "X Units: Angstroms\n\n4000 0.25\n5000 0.5\n6500 2\n10000 -1.5\n",
        // Percent, and what only looks like it.
        ("X Units: Wavelength (micrometers)\nY Units:Reflectance (percentage)\n\n"
         "1 -150\n0.65 200\n0.5 50\n0.4 25\n"),
        "Wavelength (nm) Reflectance (%) Std\n400 25 1\n500 50 1\n650 200 1\n1000 -150 1\n",
        "wavelength,soil,error\nnm,%,%\n400,25,1\n500,50,1\n650,200,1\n1000,-150,1\n",
        "nm,400,500,650,1000\npercent reflectance,25,50,200,-150\n",
        "nm,Reflectance (%)\n400,25%\n500,50.0%\n650,200%\n1000,-150%\n",
        "25,0 %\n50,0 %\n200,0 %\n-150,0 %\n",
        ("Name: Clay 50%\nDescription: a few percent of iron\nnm,Spectralon 99%\n"
         "400,0.25\n500,0.5\n650,2\n1000,-1.5\n"),
        "%%% Reflectance %%%\nReflectance spectrum\n400 0.25\n500 0.5\n650 2\n1000 -1.5\n",
        "wavelength,soil,error (%)\n400,0.25,1\n500,0.5,1\n650,2,1\n1000,-1.5,1\n",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        expect(texts[i], &cube, all_bands, all_needed, 4, (double[]){0.25, 0.5, 2, -1.5});
}

static void pairs_are_interpolated(void **state)
{
    (void)state;
    const double want[] = {20, 30, 35, 0};
    expect("300,10\n600,40\n1100,-10\n", &cube, all_bands, all_needed, 4, want);
    expect("1.1 -10\n0.6 40\n0.3 10\n", &cube, all_bands, all_needed, 4, want);
    expect("400,20\n500,30\n650,35\n1000,0\n", &cube, all_bands, all_needed, 4, want);
    expect("nm,DN\n300,10\n600,40\n700,30\n1100,-10\n", &cube, all_bands, all_needed, 4, want);
}

static void overlapping_spectrometers_keep_their_own_values(void **state)
{
    (void)state;
    const Cube overlapping = {.bands = 4, .wavelengths = (const double[]){660, 670.004, 660, 665}};
    expect("660 1.5\n670 2\n660 7\n665 8\n", &overlapping, all_bands, all_needed, 4,
           (double[]){1.5, 2, 7, 8});
}

static void a_selection_takes_either_count(void **state)
{
    (void)state;
    const int64_t bands[] = {1, 3};
    expect("1\n2\n3\n4\n", &cube, bands, all_needed, 2, (double[]){2, 4});
    expect("7\n8\n", &cube, bands, all_needed, 2, (double[]){7, 8});
    expect("7 8\n", &cube, bands, all_needed, 2, (double[]){7, 8});
}

static void a_band_that_is_not_needed_may_be_missing(void **state)
{
    (void)state;
    const bool needed[] = {false, true, true, false};
    expect("450 1\n700 6\n", &cube, all_bands, needed, 4, (double[]){NAN, 2, 5, NAN});
    expect("400,\n500,2\n650,5\n1000,NaN\n", &cube, all_bands, needed, 4, (double[]){NAN, 2, 5, NAN});
    expect("400\t\n500\t2\n650\t5\n1000\t-9999\n", &cube, all_bands, needed, 4, (double[]){NAN, 2, 5, NAN});
    expect("-1.23e34\n2\n5\n1\n", &cube, all_bands, needed, 4, (double[]){NAN, 2, 5, 1});
}

static void expect_picked(const char *name, const double *want)
{
    double got[4];
    Error error = {0};
    assert_ok(
        spectrum_read((WantedBands){name, &cube, all_bands, all_needed, 4, .of_gas = false}, got, &error),
        &error);
    assert_memory_equal(got, want, sizeof got);
}

static void expect_refused(const char *name, const char *message)
{
    Error error = {0};
    assert_false(spectrum_read((WantedBands){name, &cube, all_bands, all_needed, 4, .of_gas = false},
                               (double[4]){0}, &error));
    assert_contains(error.text, message);
}

static void titles_such_as_x450_are_wavelengths(void **state)
{
    (void)state;
    expect("X300,X600,X700,X1100\n10,40,30,-10\n", &cube, all_bands, all_needed, 4,
           (double[]){20, 30, 35, 0});
    const Cube unrounded = {.bands = 2, .wavelengths = (const double[]){449.7, 700.2}};
    expect("X450,X700\n7,8\n", &unrounded, all_bands, all_needed, 2, (double[]){7, 8});
    expect("X450,X700\n7,8\n", &(Cube){.bands = 2}, all_bands, all_needed, 2, (double[]){7, 8});
    write_text("tall.csv", "X1000,X650,X500,X400\n1,1,1,1\n4,7,2,1\n1,1,1,1\n5,5,5,5\n");
    expect_picked("tall.csv#2", (double[]){1, 2, 7, 4});
    expect_picked("tall.csv#X650", (double[]){1, 7, 1, 5});
    write_text("ids.csv", ",X401,X402\n400,9,1\n500,9,2\n650,9,7\n1000,9,4\n");
    expect_picked("ids.csv#2", (double[]){1, 2, 7, 4});
}

static void wavelengths_that_may_be_angstroms_are_refused(void **state)
{
    (void)state;
    const Cube infrared = {.bands = 2, .wavelengths = (const double[]){2100, 2400}};
    expect("nm value\n2000 0\n25000 23\n", &infrared, all_bands, all_needed, 2, (double[]){0.1, 0.4});
    expect("wl(A) value\n2000 0\n25000 23\n", &infrared, all_bands, all_needed, 2, (double[]){19, 22});
    expect("2.0 0\n25.0 23\n", &infrared, all_bands, all_needed, 2, (double[]){0.1, 0.4});
    expect("2000 0\n2500 5\n", &infrared, all_bands, all_needed, 2, (double[]){1, 4});
    write_text("bare.txt", "2000 0\n25000 23\n");
    Error error = {0};
    double got[2];
    const WantedBands bare = {"bare.txt", &infrared, all_bands, all_needed, .band_count = 2};
    assert_false(spectrum_read(bare, got, &error));
    assert_contains(error.text, "may be nm or angstroms");
}

static void one_of_several_spectra_is_picked(void **state)
{
    (void)state;
    static const char *const texts[] = {
        "wavelength,grass,Soil #4\n400,9,1\n500,,2\n650,9,7\n1000,9,4\n",
        ",400,500,650,1000\ngrass,9,,9,9\nSoil 4,1,2,7,4\n",
        ("ENVI ASCII Plot File\nColumn 1: Wavelength\nColumn 2: grass~~2\nColumn 3: Soil 4~~3\n"
         "0.4 9 1\n0.5 NaN 2\n0.65 9 7\n1 9 4\n"),
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        write_text("a#b.csv", texts[i]);
        expect_picked(i ? "a#b.csv#soil 4" : "a#b.csv#Soil #4", (double[]){1, 2, 7, 4});
        expect_picked("a#b.csv#2", (double[]){1, 2, 7, 4});
        expect_refused("a#b.csv", "holds 2 spectra, such as #1 grass, #2 Soil");
        expect_refused("a#b.csv#3", "has no spectrum #3");
    }
    write_text("a", "1\n1\n1\n1\n");
    expect_picked("a#b.csv#2", (double[]){1, 2, 7, 4});
    write_text("a#b.csv#2", "4\n3\n5\n1\n");
    expect_picked("a#b.csv#2", (double[]){4, 3, 5, 1});
}

static void a_library_gives_the_spectrum_that_is_named(void **state)
{
    (void)state;
    write_text("lib.hdr", "ENVI\nsamples = 4\nlines = 4\nbands = 1\nfile type = ENVI Spectral Library\n"
                          "data type = 2\ninterleave = bsq\nwavelength = {0.4, 0.5, 0.65, 1}\n"
                          "reflectance scale factor = 100\ndata ignore value = -1\n"
                          "spectra names = {\n twin, Red roof ,\n twin, worn}\n");
    const int16_t values[] = {1, 1, 1, 1, 25, 50, 200, 75, 100, 300, 200, 0, 5, -1, 5, 5};
    write_file("lib.sli", values, sizeof values);
    expect_picked("lib.sli#Red roof", (double[]){0.25, 0.5, 2, 0.75});
    expect_picked("lib.hdr#3", (double[]){1, 3, 2, 0});
    expect_refused("lib.sli", "lib.sli: holds 4 spectra");
    expect_refused("lib.sli#twin", "2 spectra are named twin");
    expect_refused("lib.sli#roof", "such as #2 Red roof");
    expect_refused("lib.sli#0", "has no spectrum #0");
    expect_refused("lib.sli#worn", "has a gap where band 2");
    write_text(
        "lib.hdr",
        "ENVI\nsamples = 4\nlines = 4\nbands = 1\ndata type = 2\ndata ignore value = {-2, -1, -2, -2}\n");
    expect_refused("lib.sli#4", "has a gap where band 2");
}

// Under a Gaussian of variance v about c, the mean of (w - 500)^2 is (c - 500)^2 + v.
static void a_fine_spectrum_is_averaged_over_each_band(void **state)
{
    (void)state;
    const Cube wide = {
        .bands = 3, .wavelengths = (const double[]){480, 500, 520.25}, .fwhm = (const double[]){10, 20, 0.6}};
    FILE *file = fopen("fine.txt", "w");
    for (int step = 0; step <= 800; step += step < 400 ? 1 : 2) // twice as dense below 500 nm
        fprintf(file, "%.2f %.4f\n", 400 + step / 4.0, pow(step / 4.0 - 100, 2));
    assert_int_equal(fclose(file), 0);
    double got[3];
    Error error = {0};
    assert_ok(spectrum_read((WantedBands){"fine.txt", &wide, all_bands, all_needed, 3, .of_gas = false}, got,
                            &error),
              &error);
    assert_true(fabs(got[0] - (400 + 100 / (8 * M_LN2))) < 1e-3);
    assert_true(fabs(got[1] - 400 / (8 * M_LN2)) < 1e-3);
    assert_true(got[2] == (20 * 20 + 20.5 * 20.5) / 2); // too narrow, so interpolated
}

static void doubtful_files_are_refused_with_their_line(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"", ":1: holds no row"},
        {"only words\n", ":1: holds no row"},
        {"1\n2\n3\n", ":3: ends after 3 values, but the cube has 4 bands"},
        {"1 9\n2 9\n3 9\n4 9\n5 9\n", ":5: ends after 5 values"},
        {"1\r\n2\r\nnan\r\n4\r\n", ":3: has a gap where band 3 needs a value"},
        {"#N/A\n1\n2\n3\n4\n", ":5: ends after 5 values"},
        {"wavelength\n410\n510\n660\n990\n", ":1: has wavelengths or bands, but no values"},
        {"band,wavelength,fwhm\n1,400,9\n2,500,9\n3,650,9\n4,1000,9\n",
         ":1: has wavelengths or bands, but no"},
        {"nm,soil,std\n300,,1\n500,,2\n1100,,1\n", ":1: has wavelengths or bands, but no values"},
        {"300 1\n500 2 e-3\n1100 2\n", ":2: its columns differ"},
        {"0.4\n0.5\n0.65\n1\n", ": has wavelengths, but no values"},
        {"nm,radiance,reflectance\n300,1,2\n500,1,2\n1100,1,2\n",
         ": holds 2 spectra, such as #1 radiance, #2"},
        {"1\n2\n1e999\n4\n", ":3: \"1e999\""},
        {"1\n2\n0x10\n4\n", ":3: \"0x10\""},
        {"1\n2\n3%\n4\n", ":1: has no % sign"},
        {"300,1.5\n#REF!,2\n1100,2\n", ":2: has a value with no wavelength"},
        {"~200,1.5\n300,1.5\n1100,2\n", ":1: neither numbers nor a title"},
        {"wavelength,value\nabout 200,1.5\n300,1.5\n1100,2\n", ":2: neither numbers nor a title"},
        {"wavelength,value\n,2000\n500,2240\n650,2480\n1000,2720\n", ":2: has a value with no wavelength"},
        {"wavelength,value\n0\n500,2240\n650,2480\n1000,2720\n", ":3: its columns differ"},
        {",2000\n500,2240\n650,2480\n1000,2720\n", ":1: has a value with no wavelength"},
        {"400;2.000\n940;2.796\n1.000;1.220\n", ":3: has the wavelength 1 among others in nm"},
        {"0.1o\n1\n2\n3\n4\n", ":1: neither numbers nor a title"},
        {"300,1.5\n500,\n1100,2\n", ":2: has a gap where band 1"},
        {"300,1\n500\n700,4\n1100,2\n", ":2: its columns differ"},
        {"300 1 2\n500 1 2\n1100 1 2\n", ": holds 2 spectra; pick one"},
        {"300 1\n500 2\n500 1\n1100 2\n", ":3: repeats the wavelength 500"},
        {"450 1\n1100 2\n", ":1: covers 450 to 1100 nm, but band 1 is at 400 nm"},
        {"300 1\n999 2\n", ":2: covers 300 to 999 nm, but band 4 is at 1000 nm"},
        {"300,10\n600,40\n700,30\n1100,10\n", ":1: the comma may part two columns"},
        {"300;1,234\n1100;2,500\n", ":2: the comma may mark decimals or thousands"},
        {"300;0,5\n1.100;2\n", ":2: decimal points and commas are mixed"},
        {"300\t1\n\"1,100.5\"\t2\n", ":2: \"1,100.5\""},
        {"0.3 400\n1.2 500\n0.7 1000\n", ":1: only the second column is in order"},
        {"Wavenumber,R\n4000,0.5\n300,0.7\n", ":1: speaks of wavenumbers"},
        {"300 1\n450 -1.23e34\n1100 2\n", ":2: has a gap where band 1"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        write_text("target.txt", cases[i][0]);
        Error error = {0};
        if (spectrum_read((WantedBands){"target.txt", &cube, all_bands, all_needed, 4, .of_gas = false},
                          (double[4]){0}, &error))
            fail_msg("accepted:\n%s", cases[i][0]);
        char want[128];
        snprintf(want, sizeof want, "target.txt%s", cases[i][1]);
        assert_contains(error.text, want);
        assert_int_equal(error.status, STATUS_FILE);
    }
}

static void unusable_files_are_named(void **state)
{
    (void)state;
    write_file("wide.txt", (char[]){'\xff', '\xfe', '1', 0, '\n', 0}, 6);
    write_text("pairs.txt", "400 1\n500 2\n650 3\n1000 4\n");
    static const char *const cases[][2] = {
        {"wide.txt", "wide.txt:1: is binary or UTF-16"},
        {"pairs.txt", "pairs.txt:1: gives wavelengths, but the cube has none"},
        {"absent.txt", "absent.txt: cannot be read"},
        {".", ".: cannot be read"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Error error = {0};
        assert_false(spectrum_read(
            (WantedBands){cases[i][0], &(Cube){.bands = 4}, all_bands, all_needed, 4, .of_gas = false},
            (double[4]){0}, &error));
        assert_contains(error.text, cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(every_spelling_gives_the_same_values),
        IN_SCRATCH(pairs_are_interpolated),
        IN_SCRATCH(overlapping_spectrometers_keep_their_own_values),
        IN_SCRATCH(a_selection_takes_either_count),
        IN_SCRATCH(a_band_that_is_not_needed_may_be_missing),
        IN_SCRATCH(titles_such_as_x450_are_wavelengths),
        IN_SCRATCH(wavelengths_that_may_be_angstroms_are_refused),
        IN_SCRATCH(one_of_several_spectra_is_picked),
        IN_SCRATCH(a_library_gives_the_spectrum_that_is_named),
        IN_SCRATCH(a_fine_spectrum_is_averaged_over_each_band),
        IN_SCRATCH(doubtful_files_are_refused_with_their_line),
        IN_SCRATCH(unusable_files_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
