// The figures that sum up an array of real numbers. They pass over NaN.
playground.summarize = (() => {
  const { showElement, showInteger, showWithin } = playground.format;

  /** `nanName` is what to call the count of NaNs. */
  return (array, nanName) =>
    nd.scope(() => {
      const nans = Number(nd.countNonzero(nd.isnan(array)).item());
      const count = nans > 0 && { [nanName]: showInteger(nans) };
      if (nans === array.size) return { ...count };
      const [least, greatest] = [nd.nanmin(array).item(), nd.nanmax(array).item()];
      const [Least, Greatest] = [least, greatest].map((value) => showElement(value, array.dtype));
      const Mean = least === greatest ? Least : showWithin(nd.nanmean(array).item(), Number(greatest - least));
      return { Least, Mean, Greatest, ...count };
    });
})();
