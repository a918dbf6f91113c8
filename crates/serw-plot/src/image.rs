//! RGB pictures.

use std::ops::Range;

use crate::error::{Error, check_length};
use crate::theme::Colour;

/// An RGB picture.
#[derive(Clone, Debug)]
pub struct Image {
    pub(crate) width: usize,
    pub(crate) height: usize,
    pub(crate) pixels: Vec<Colour>,
}

impl Image {
    /// Takes three bytes a pixel, row by row from the top.
    pub fn rgb(width: usize, height: usize, bytes: &[u8]) -> Result<Self, Error> {
        let what = format!("bytes of a {width} × {height} RGB image");
        check_length(&what, width.saturating_mul(height).saturating_mul(3), bytes.len())?;
        if bytes.is_empty() {
            return Err(Error::Invalid(format!("a {width} × {height} image has no pixels")));
        }
        Ok(Self { width, height, pixels: bytes.as_chunks().0.to_vec() })
    }

    pub(crate) fn from_fn(
        width: usize,
        height: usize,
        pixel: impl Fn(usize, usize) -> Colour,
    ) -> Self {
        let pixels = (0..width * height).map(|k| pixel(k % width, k / width)).collect();
        Self { width, height, pixels }
    }

    /// Each new pixel is the mean of those that it covers.
    pub(crate) fn resized(&self, width: usize, height: usize) -> Self {
        if (width, height) == (self.width, self.height) {
            return self.clone();
        }
        let columns: Vec<_> = (0..width).map(|x| covered(x, width, self.width)).collect();
        let mut pixels = Vec::with_capacity(width * height);
        for rows in (0..height).map(|y| covered(y, height, self.height)) {
            let mut sums = vec![[0u32; 3]; self.width];
            for row in
                self.pixels[rows.start * self.width..rows.end * self.width].chunks(self.width)
            {
                let channels = sums.as_flattened_mut().iter_mut().zip(row.as_flattened());
                channels.for_each(|(sum, &channel)| *sum += u32::from(channel));
            }
            pixels.extend(columns.iter().map(|columns| {
                let add =
                    |sum: [f32; 3], part: &[u32; 3]| [0, 1, 2].map(|c| sum[c] + part[c] as f32);
                let share = ((rows.len() * columns.len()) as f32).recip();
                sums[columns.clone()]
                    .iter()
                    .fold([0.0; 3], add)
                    .map(|sum| (sum * share + 0.5) as u8)
            }));
        }
        Self { width, height, pixels }
    }

    pub(crate) fn png(&self) -> Result<Vec<u8>, Error> {
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, self.width as u32, self.height as u32);
        encoder.set_color(png::ColorType::Rgb);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(self.pixels.as_flattened())?;
        writer.finish()?;
        Ok(bytes)
    }
}

/// The cells under one of `pixels` equal parts of a row of `cells`; never none.
pub(crate) fn covered(pixel: usize, pixels: usize, cells: usize) -> Range<usize> {
    let start = pixel * cells / pixels;
    start..((pixel + 1) * cells / pixels).max(start + 1)
}
