function varargout = plot(model, varargin)
% PLOT  Draw a model's regions, planes and support vectors in the current axes.
%
%   twinplane.plot(model, X, y)
%   twinplane.plot(model, X)
%   twinplane.plot(model)
%   twinplane.plot(model, X, y, 'columns', [i j])
%   [ax, geometry] = twinplane.plot(...)
%
%   X is a matrix or the name of a data file, as in twinplane.predict. A
%   model of more than two columns is drawn as a slice: through the first
%   two principal components, or along the two columns that you give by
%   number or, in a cell, by name.
%
%   A regression of one column, or along the one that you give, is drawn as
%   a curve with its tube; any other as predicted against true values.
%
%   A perceptron also gets its training errors by epoch, in a panel below.
%   Small axes, as in a subplot, have neither that panel nor the captions.
%
%   geometry holds the points, curves and regions that were drawn.
%
%   Example:
%     X = [randn(50, 2) - 2; randn(50, 2) + 2];
%     y = [ones(50, 1); -ones(50, 1)];
%     model = twinplane.train(X, y, 'method', 'svm', 'kernel', 'linear');
%     twinplane.plot(model, X, y);
%
%   See also twinplane.train.
  if nargin < 1 || ~twinplane.is_model(model)
    error('twinplane:usage', 'twinplane.plot: give a model, and perhaps X and y');
  end
  is_word = @(value) ischar(value) || (isa(value, 'string') && isscalar(cellstr(value)));
  is_option = @(value) isstruct(value) || ...
                       (is_word(value) && any(strcmpi(char(value), {'columns', 'threads', 'memory', 'device'})));
  given = find([cellfun(is_option, varargin), true], 1) - 1;
  inputs = [varargin(1:given), cell(1, 2 - given), varargin(given + 1:end)];
  geometry = twinplane_gateway('plot', model.bytes, inputs{:});

  ax = newplot();
  whole = get(ax, 'Position');
  is_small = strcmp(get(ax, 'Units'), 'normalized') && min(whole(3:4)) < 0.5;
  heading = geometry.title;
  names = {geometry.x.name, geometry.y.name};
  if is_small
    heading = heading(1);
    names = {geometry.x.short_name, geometry.y.short_name};
  end
  has_errors = ~is_small && ~isempty(geometry.errors);

  % The toolkits' own layout and legends overlap in small axes, so each part is placed here.
  part = @(shares) [whole(1:2), 0, 0] + whole([3 4 3 4]) .* shares;
  bottom = 0.03 + 0.05 * is_small + 0.38 * has_errors;
  top = 1 - 0.045 * numel(heading);
  width = 0.8 - 0.1 * is_small;
  font = 9 - 2 * is_small;
  regions = draw_regions(ax, geometry);
  entries = [draw_classes(ax, geometry); draw_curves(ax, geometry); draw_support(ax, geometry)];
  set(ax, 'XLim', geometry.x.limits, 'YLim', geometry.y.limits, 'YDir', 'normal', 'Layer', 'top', ...
      'Box', 'on', 'FontSize', font, 'Position', part([0, bottom, width, top - bottom]));
  if geometry.equal_scales
    set(ax, 'DataAspectRatio', [1 1 1]);
  end
  title(ax, plain(ax, strjoin(heading', char(10))), 'Interpreter', 'none', ...
        'FontWeight', 'normal', 'FontSize', 8);
  xlabel(ax, plain(ax, names{1}), 'Interpreter', 'none');
  ylabel(ax, plain(ax, names{2}), 'Interpreter', 'none');

  add_axes = @(shares) axes('Parent', get(ax, 'Parent'), 'Units', get(ax, 'Units'), ...
                            'Position', part(shares), 'FontSize', font - 1);
  panels = add_axes([width, bottom, 1 - width, top - bottom]);
  draw_key(panels, entries, 16 - 6 * (is_small || has_errors));
  if has_errors
    panels(2) = add_axes([0, 0.03, width, 0.19]);
    draw_errors(panels(2), geometry.errors);
  end
  % The next plot in ax deletes the regions.
  set(regions, 'DeleteFcn', @(~, ~) remove_panels(ax, panels, whole));
  set(ancestor(ax, 'figure'), 'CurrentAxes', ax);
  outputs = {ax, geometry};
  varargout = outputs(1:nargout);
end

function handle = draw_regions(ax, geometry)
  pixels = ones(2, 2, 3);
  if ~isempty(geometry.regions)
    tints = 0.85 + 0.15 * vertcat(geometry.classes.colour);
    pixels = reshape(tints(geometry.regions, :), [size(geometry.regions), 3]);
  end
  handle = image('Parent', ax, 'XData', geometry.x.limits, 'YData', geometry.y.limits, ...
                 'CData', pixels);
end

function remove_panels(ax, panels, whole)
  delete(panels(ishghandle(panels)));
  set(ax, 'Position', whole);
end

function draw_key(panel, entries, room)
  font = get(panel, 'FontSize');
  shown = size(entries, 1);
  if shown > room
    shown = room - 1;
    text('Parent', panel, 'Position', [0.1, -room], 'FontSize', font, ...
         'String', sprintf('and %d more', size(entries, 1) - shown));
  end
  for k = 1:shown
    names = {'Color', 'LineStyle', 'LineWidth', 'Marker', 'MarkerSize', 'MarkerFaceColor'};
    style = [names; get(entries{k, 1}, names)];
    points = [0.2, -k];
    if strcmp(get(entries{k, 1}, 'Marker'), 'none')
      points = [0.08, -k; 0.32, -k];
    end
    draw(panel, points, style{:});
    text('Parent', panel, 'Position', [0.38, -k], 'String', plain(panel, entries{k, 2}), ...
         'Interpreter', 'none', 'FontSize', font);
  end
  set(panel, 'XLim', [0 1], 'YLim', [-room - 0.5, -0.5], 'Visible', 'off', 'HandleVisibility', 'off');
end

function draw_errors(panel, curves)
  for k = 1:numel(curves)
    curve = curves(k);
    handle = draw(panel, curve.points, 'LineWidth', 1, 'Color', curve.colour);
    if size(curve.points, 1) <= 30
      set(handle, 'Marker', '.');
    end
    if numel(curves) > 1 && numel(curves) <= 6
      text('Parent', panel, 'Units', 'normalized', 'Position', [1.03, 1.15 - k / 4.5], ...
           'String', plain(panel, curve.label), 'Interpreter', 'none', 'FontSize', 8, ...
           'Color', curve.colour);
    end
  end
  top = ceil(max([vertcat(curves.points); 2 1]));
  set(panel, 'Box', 'on', 'XLim', [1 top(1)] + [-0.03 0.03] * top(1), 'YLim', [-0.06 1.08] * top(2), ...
      'XTick', unique(round(linspace(1, top(1), 6))), 'YTick', [0 0.5 1] * top(2));
  xlabel(panel, 'epoch');
  ylabel(panel, 'errors (%)');
end

% Each of the next three returns {handle, name; ...} for the key.

function entries = draw_classes(ax, geometry)
  entries = cell(0, 2);
  for group = geometry.classes'
    face = 'none';
    if group.filled
      face = group.colour;
    end
    points = group.points;
    if isempty(points)
      % The key copies the style of a line, so draw one outside the axes.
      points = [2 -1] * [geometry.x.limits; geometry.y.limits]';
    end
    handle = draw(ax, points, 'LineStyle', 'none', 'Marker', group.marker, ...
                  'MarkerSize', 3, 'Color', group.colour, 'MarkerFaceColor', face);
    entries(end + 1, :) = {handle, group.label};
  end
end

function entries = draw_curves(ax, geometry)
  entries = cell(0, 2);
  styles = struct('boundary', '-', 'margin', '--', 'plane', '-.', 'prediction', '-', 'tube', '--', ...
                  'exact', '-', 'epoch', '-');
  for k = 1:numel(geometry.curves)
    curve = geometry.curves(k);
    colour = [0.15 0.15 0.15];
    if strcmp(curve.role, 'epoch')
      colour = 1 - (0.3 + 0.7 * curve.weight) * [0.16 0.63 1];
    end
    name = curve.name;
    if curve.owner > 0
      colour = geometry.classes(curve.owner).colour;
      name = curve.role;  % The classes' curves have their colours, so one entry serves them all.
    end
    handle = draw(ax, curve.points, 'LineStyle', styles.(curve.role), 'LineWidth', 1.5, ...
                  'Color', colour);
    if ~isempty(handle) && ~any(strcmp(name, entries(:, 2)))
      entries(end + 1, :) = {handle, name};
    end
  end
end

function entries = draw_support(ax, geometry)
  entries = cell(0, 2);
  if ~isempty(geometry.support)
    draw(ax, geometry.distances, 'LineStyle', ':', 'Color', 'k');
    handle = draw(ax, geometry.support, 'LineStyle', 'none', 'Marker', 'o', 'MarkerSize', 5, ...
                  'Color', [0.45 0.45 0.45]);
    entries = {handle, 'support vector'};
  end
end

function handle = draw(ax, points, varargin)
% An empty line would garble the next one under gnuplot.
  handle = [];
  if ~isempty(points)
    handle = line('Parent', ax, 'XData', points(:, 1), 'YData', points(:, 2), varargin{:});
  end
end

function text = plain(ax, text)
% Text as the toolkit needs it. Octave pastes text into gnuplot's commands unescaped,
% where a quote would end it and a backquote would run a program.
  if exist('OCTAVE_VERSION', 'builtin') && strcmp(graphics_toolkit(ancestor(ax, 'figure')), 'gnuplot')
    for special = ['\"`@' char(10)]
      text = strrep(text, special, sprintf('\\%03o', special));
    end
  end
end
